// A grid of cards that follows the kernel's frames, the window's width and the theme.

import { Card, type Deck } from "./card.ts";
import { button, element, type Model, press, save, type View } from "./dom.ts";
import { decode, type Frame, type Panel } from "./frame.ts";

const [LEAST_WIDTH, GAP] = [255, 14];

/** What a card fixes when it is built. A panel that differs in these gets a new card. */
const build = (p: Panel) => JSON.stringify([p.xlabel, p.ylabel, p.over_time, p.axes, !p.image]);

/** "weights:gd" is one learner's panel of the kind "weights". */
const isOfKind = (name: string, kind: string) => name.split(/[:[]/)[0] === kind || name === kind;

export function plots(model: Model, root: HTMLElement): View {
  const grid = element("div", "nbo-grid");
  const picker = element("div", "nbo-picker", { role: "group", "aria-label": "Panels" });
  root.append(grid, picker);
  const cards: Card[] = [];
  const theme = { ink: "", faint: "", grid: "", font: "" };
  const deck: Deck = { theme, width: 300, height: 190, time: {}, redraw };
  let width = root.clientWidth || 900;

  function readTheme() {
    const style = getComputedStyle(root);
    theme.ink = style.color;
    theme.faint = style.getPropertyValue("--nbo-faint");
    theme.grid = style.getPropertyValue("--nbo-grid");
    theme.font = style.fontFamily || "sans-serif";
  }

  function redraw() {
    const fitting = Math.max(1, Math.floor((width + GAP) / (LEAST_WIDTH + GAP)));
    const columns = Math.ceil(cards.length / Math.ceil(cards.length / fitting)) || 1;
    deck.width = Math.min(720, Math.floor((width + GAP) / columns) - GAP);
    deck.height = Math.round(
      Math.max(180, Math.min(cards.length > 3 ? 200 : 260, deck.width * 0.7)),
    );
    grid.style.gridTemplateColumns = `repeat(${columns}, ${deck.width}px)`;
    cards.forEach((card) => card.draw());
  }

  function offer({ choices = [], chosen = [] }: Frame) {
    if (picker.dataset.choices !== choices.join()) {
      picker.dataset.choices = choices.join();
      picker.replaceChildren(...choices.map((name) => button(name, () => toggle(name))));
    }
    const buttons = [...picker.children] as HTMLElement[];
    choices.forEach((name, i) => press(buttons[i], chosen.some((one) => isOfKind(one, name))));
  }

  function toggle(name: string) {
    const names = model.get<string[] | null>("names") ?? model.get<Frame>("frame").chosen!;
    const others = names.filter((one) => !isOfKind(one, name));
    save(model, "names", others.length < names.length ? others : [...names, name]);
  }

  function draw() {
    const frame = model.get<Frame>("frame");
    const panels = decode(frame);
    if (!theme.ink) readTheme();
    cards.splice(panels.length).forEach((card) => card.destroy());
    panels.forEach((panel, i) => {
      if (cards[i] && build(cards[i].panel) === build(panel)) cards[i].panel = panel;
      else {
        cards[i]?.destroy();
        cards[i] = new Card(panel, deck);
        grid.insertBefore(cards[i].node, grid.children[i] ?? null);
      }
    });
    offer(frame);
    redraw();
  }

  // No event tells of a new theme in every front end, and looking costs next to nothing.
  const timer = setInterval(() => {
    if (getComputedStyle(root).color === theme.ink) return;
    readTheme();
    redraw();
  }, 250);
  const observer = new ResizeObserver(() => {
    if (!root.clientWidth || root.clientWidth === width) return;
    width = root.clientWidth;
    requestAnimationFrame(redraw);
  });
  observer.observe(root);

  return {
    draw,
    destroy() {
      clearInterval(timer);
      observer.disconnect();
      cards.splice(0).forEach((card) => card.destroy());
    },
  };
}
