// Play, step, stop, speed, the scrubber, and each learner's rate and what-if.

import { button, count, element, type Model, press, save, short, type View, write } from "./dom.ts";

interface Learner {
  name: string;
  colour: string;
  rate: number | null;
  /** Whether it tunes its own rate. */
  auto: boolean;
}

interface Status {
  t: number;
  total: number | null;
  /** Whether a cell is streaming, and whether its kernel can hear us meanwhile. */
  busy: boolean;
  deaf: boolean;
  learners: Learner[];
}

type Speed = number | "auto" | "max";
const SPEEDS: Speed[] = ["auto", 1, 10, 100, 1000, 10000, 100000, "max"];
const DECADES = 3;

function slider(label: string, input: () => void): HTMLInputElement {
  const node = element("input", "", { type: "range", "aria-label": label });
  node.oninput = input;
  return node;
}

/** A slider over rates on a log scale. Its range moves to hold any rate that it is given. */
class RateSlider {
  readonly input: HTMLInputElement;
  readonly output = element("output");

  constructor(label: string, chosen: (rate: number) => void) {
    this.input = slider(label, () => {
      const rate = Number((10 ** this.input.valueAsNumber).toPrecision(2));
      this.#say(rate);
      chosen(rate);
    });
    Object.assign(this.input, { min: "-5", max: "1", step: "0.05", value: "-2" });
  }

  show(rate: number | null, lit: boolean) {
    this.input.classList.toggle("nbo-unlit", !lit);
    if (this.input.matches(":active")) return;
    this.#say(rate);
    if (!rate) return;
    const place = Math.log10(rate);
    if (place <= Number(this.input.min) || place >= Number(this.input.max)) {
      this.input.min = String(Math.round(place) - DECADES);
      this.input.max = String(Math.round(place) + DECADES);
    }
    // A frame that is already on its way must not undo the key that was just pressed.
    if (!(lit && this.input.matches(":focus"))) this.input.value = String(place);
  }

  #say(rate: number | null) {
    this.input.ariaValueText = rate === null ? "" : short(rate, 2);
    write(this.output, this.input.ariaValueText);
  }
}

function learnerRow(model: Model, name: string) {
  const whatIf = () => model.get<Record<string, number>>("what_if");
  const rate = new RateSlider(`${name} rate`, (rate) => model.send({ do: "rate", name, rate }));
  const ghost = new RateSlider(
    `${name} what if`,
    (rate) => save(model, "what_if", { ...whatIf(), [name]: rate }),
  );
  let latest: Learner;
  const auto = button(
    "auto",
    () => model.send({ do: "rate", name, rate: latest.auto ? latest.rate : null }),
    `Let ${name} tune its own rate`,
  );
  const clear = button("clear", () => {
    const { [name]: _, ...others } = whatIf();
    save(model, "what_if", others);
  }, `Remove the ghost of ${name}`);
  const group = (title: string, ...parts: (Node | string)[]) =>
    element("span", "nbo-group", { title }, ...parts);
  const asking = group(
    "Replay the whole run at another rate, as a ghost. The run itself is untouched.",
    element("span", "", {}, "what if"),
    ghost.input,
    ghost.output,
    clear,
  );
  const steering = group(
    "The rate from the next row on",
    element("span", "", {}, "rate"),
    rate.input,
    rate.output,
    auto,
  );
  const heading = element("b", "", { title: name }, name);
  const node = element("div", "nbo-row", {}, heading, steering, asking);
  const show = (learner: Learner) => {
    latest = learner;
    heading.style.borderColor = learner.colour;
    const asked = whatIf()[name];
    rate.show(learner.rate, !learner.auto);
    ghost.show(asked ?? learner.rate, asked !== undefined);
    if (asked === undefined) write(ghost.output, "");
    press(auto, learner.auto);
    clear.style.visibility = asked === undefined ? "hidden" : "";
  };
  return { node, show };
}

export function controls(model: Model, root: HTMLElement): View {
  const status = () => model.get<Status>("frame");
  const play = button("Play", () => save(model, "playing", !model.get("playing")));
  play.className = "nbo-play";
  const step = button("Step", () => model.send({ do: "step" }), "Go on by one row");
  const stop = button("Stop", () => model.send({ do: "stop" }), "End this cell's stream");
  const speed = element("select", "", { "aria-label": "Speed" });
  speed.onchange = () => save(model, "speed", Number(speed.value) || speed.value);
  const scrubber = slider("Row", () => {
    save(model, "at", scrubber.valueAsNumber < status().t ? scrubber.valueAsNumber : null);
  });
  const progress = element("progress", "", { "aria-label": "Progress" });
  const place = element("span", "nbo-place");
  const message = element("div", "nbo-message", { role: "status" });
  const learners = element("div", "nbo-learners");
  const timeline = element("span", "nbo-timeline", {}, progress, scrubber);
  const bar = element("div", "nbo-row", {}, play, step, stop, speed, timeline, place);
  const fields = element("fieldset", "", {}, bar, learners);
  root.append(fields, message);
  const rows = new Map<string, ReturnType<typeof learnerRow>>();

  function showSpeed() {
    const now = model.get<Speed>("speed");
    for (const value of [...SPEEDS, now]) {
      if ([...speed.options].some((option) => option.value === String(value))) continue;
      const text = typeof value === "number" ? `${short(value)} rows/s` : `${value} speed`;
      speed.add(new Option(text, String(value)));
    }
    if (speed.value !== String(now)) speed.value = String(now);
  }

  function showLearners(now: Learner[]) {
    if (JSON.stringify([...rows.keys()]) !== JSON.stringify(now.map(({ name }) => name))) {
      rows.clear();
      for (const { name } of now) rows.set(name, learnerRow(model, name));
      learners.replaceChildren(...[...rows.values()].map(({ node }) => node));
    }
    for (const learner of now) rows.get(learner.name)!.show(learner);
  }

  function draw() {
    write(message, model.get("message"));
    if (!status().learners) return;
    const { t, total, busy, deaf } = status();
    const at = model.get<number | null>("at") ?? t;
    const ended = !busy && at === total && t > 0;
    write(play, model.get("playing") ? "Pause" : busy ? "Resume" : ended ? "Replay" : "Play");
    fields.disabled = deaf;
    step.disabled = ended;
    stop.hidden = !busy;
    // The scrubber covers the rows learned so far, and lies on the bar of all rows.
    const done = total ? t / total : 1;
    progress.value = done;
    scrubber.style.width = `max(${100 * done}%, 14px)`;
    Object.assign(scrubber, { min: String(Math.min(1, t)), max: String(t) });
    if (!scrubber.matches(":active")) scrubber.value = String(at);
    write(place, `row ${count(at)}` + (total === null ? "" : ` of ${count(total)}`));
    place.style.minWidth = `${2 * count(total ?? t).length + 6}ch`;
    showSpeed();
    showLearners(status().learners);
  }

  for (const name of ["playing", "speed", "at", "what_if", "message"]) {
    model.on(`change:${name}`, draw);
  }
  return { draw };
}
