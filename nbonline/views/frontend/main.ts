// The one anywidget module behind every nbonline widget. It draws what the kernel sends.

import { controls } from "./controls.ts";
import { element, type Model, type View } from "./dom.ts";
import { inspector } from "./inspector.ts";
import { plots } from "./plots.ts";

const VIEWS: Record<string, (model: Model, root: HTMLElement) => View> = {
  controls,
  inspector,
  plots,
};

function render({ model, el }: { model: Model; el: HTMLElement }) {
  const kind = model.get<string>("_kind");
  const root = element("div", `nbo nbo-${kind}`);
  // To the notebook, plain keys are commands. It may still have chords, such as save and run.
  const claimKey = (event: KeyboardEvent) => {
    const target = event.target as HTMLElement;
    const chord = event.ctrlKey || event.metaKey || (event.shiftKey && event.key === "Enter");
    const ours = !chord && event.key !== "Escape";
    if (root.contains(target)) target.toggleAttribute("data-lm-suppress-shortcuts", ours);
  };
  addEventListener("keydown", claimKey, true);
  el.append(root);
  const view = VIEWS[kind](model, root);
  const id = Math.random().toString(36).slice(2);
  let request = 0;

  // The kernel holds its next frame back until it hears that this one was drawn.
  const draw = () => {
    request = 0;
    view.draw();
    const drawn = model.get<{ serial?: number }>("frame").serial ?? 0;
    root.dataset.serial = String(drawn);
    model.send({ view: id, drawn });
  };
  const schedule = () => (request ||= requestAnimationFrame(draw));
  model.on("change:frame", schedule);
  schedule();

  return () => {
    cancelAnimationFrame(request);
    removeEventListener("keydown", claimKey, true);
    view.destroy?.();
    try {
      model.send({ view: id, gone: true });
    } catch {
      // The widget was closed, so there is nobody to tell.
    }
  };
}

export default { render };
