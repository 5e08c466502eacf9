// One panel on the page. uPlot lays out the axes and tracks the pointer.

import uPlot from "uplot";
import { button, element, press, write } from "./dom.ts";
import type { Panel, Range, Series, Ticks } from "./frame.ts";
import { Legend, readings } from "./legend.ts";
import { Area, paint, type Theme } from "./paint.ts";
import { fitScales, Scale, type Zoom } from "./scales.ts";

const [TOP, RIGHT, BELOW, LEFT, LABEL] = [8, 14, 22, 42, 16];

/** What the cards of one widget have in common. */
export interface Deck {
  theme: Theme;
  width: number;
  height: number;
  /** The zoom of all panels that run over time. */
  time: Zoom;
  redraw(): void;
}

export class Card {
  readonly node = element("figure", "nbo-card");
  #title = element("span", "nbo-title");
  #note = element("figcaption");
  #tooltip = element("div", "nbo-tooltip", { role: "status" });
  #legend = new Legend(() => this.draw());
  #scales = { x: new Scale(), y: new Scale() };
  #ticks: Record<"x" | "y", Ticks> = { x: [], y: [] };
  /** The reader's choice, which wins over the panel's. */
  #log: { x?: boolean; y?: boolean } = {};
  #logButtons = { x: this.#logButton("x"), y: this.#logButton("y") };
  #reset = button("reset zoom", () => this.#zoomTo({}));
  #ownZoom: Zoom = {};
  #shown: Series[] = [];
  #spare = { right: 0, top: 0, left: LEFT };
  #plot: uPlot;

  constructor(public panel: Panel, private deck: Deck) {
    const tools = element("span", "nbo-tools", {}, this.#reset, ...Object.values(this.#logButtons));
    this.node.append(element("header", "", {}, this.#title, tools));
    this.#plot = new uPlot(this.#options(), [[0, 1], [null, null]], this.node);
    this.node.append(this.#legend.node, this.#note);
    const { over } = this.#plot;
    over.append(this.#tooltip);
    over.tabIndex = 0;
    over.ondblclick = () => this.#zoomTo({});
    over.onkeydown = (event) => this.#key(event);
    over.onblur = () => this.#plot.setCursor({ left: -10, top: -10 });
  }

  draw() {
    const { panel, deck } = this;
    const { x, y } = this.#scales;
    x.log = this.#log.x ?? panel.xlog;
    y.log = this.#log.y ?? panel.ylog;
    this.#shown = panel.series.filter(({ label }) => !this.#legend.hidden.has(label));
    fitScales(x, y, panel, this.#shown, this.#zoom);
    this.#layOut();

    write(this.#title, panel.title);
    write(this.#note, panel.note);
    this.#plot.over.ariaLabel = `${panel.title}. Arrow keys read values; + and - zoom; 0 resets.`;
    this.#reset.hidden = !this.#zoom.x;
    for (const axis of ["x", "y"] as const) {
      press(this.#logButtons[axis], this.#scales[axis].log);
      this.#logButtons[axis].hidden = !panel.axes || (!!panel.image && !this.#scales[axis].log);
    }
    this.#legend.show(panel, y.back(y.range[1]));
    this.#plot.setSize({ width: deck.width, height: deck.height });
  }

  destroy() {
    this.#plot.destroy();
    this.node.remove();
  }

  get #zoom(): Zoom {
    return this.panel.over_time ? this.deck.time : this.#ownZoom;
  }

  get #area(): Area {
    const { width, height } = this.#plot.bbox;
    return new Area(this.#scales.x, this.#scales.y, width / uPlot.pxRatio, height / uPlot.pxRatio);
  }

  /** Choose the ticks, and the margins that they and equal axes call for. */
  #layOut() {
    const { panel, deck } = this;
    const { x, y } = this.#scales;
    const longest = (ticks: Ticks) => ticks.reduce((n, [, name]) => Math.max(n, name.length), 0);
    const height = deck.height - TOP - (panel.axes ? BELOW + (panel.xlabel ? LABEL : 0) : 0);
    this.#ticks.y = y.ticks(panel.yticks, height / (panel.yticks.length ? 13 : 26));
    const left = Math.max(LEFT, 7 * longest(this.#ticks.y) + 8);
    const width = deck.width - RIGHT - (panel.axes ? left + (panel.ylabel ? LABEL : 0) : 0);
    const shape = Math.abs((x.range[1] - x.range[0]) / (y.range[1] - y.range[0]));
    const right = panel.equal ? Math.max(0, width - height * shape) : 0;
    this.#spare = { left, right, top: panel.equal ? Math.max(0, height - width / shape) : 0 };
    const tickWidth = Math.max(42, 6.5 * Math.min(longest(panel.xticks), 24) + 10);
    this.#ticks.x = x.ticks(panel.xticks, Math.max(1, (width - right) / tickWidth));
  }

  #options(): uPlot.Options {
    const { deck, panel } = this;
    // To uPlot both axes run from 0 to 1, so no range of values can upset it.
    const unit: uPlot.Scale = { time: false, range: [0, 1] };
    const axis = (name: "x" | "y", label: string): uPlot.Axis => ({
      show: panel.axes,
      ...(label ? { label, labelSize: LABEL, labelFont: `11px ${deck.theme.font}` } : {}),
      font: `11px ${deck.theme.font}`,
      stroke: () => deck.theme.faint,
      grid: { show: !panel.image, stroke: () => deck.theme.grid, width: 1 },
      ticks: { show: false },
      size: () => (name === "x" ? BELOW : this.#spare.left),
      space: 1,
      splits: () => {
        const [from, to] = this.#scales[name].range;
        return this.#ticks[name].map(([place]) => (place - from) / (to - from));
      },
      values: () => this.#ticks[name].map(([, text]) => text),
    });
    return {
      width: deck.width,
      height: deck.height,
      padding: [
        () => TOP + this.#spare.top,
        () => RIGHT + this.#spare.right,
        0,
        0,
      ],
      scales: { x: unit, y: unit },
      axes: [axis("x", panel.xlabel), axis("y", panel.ylabel)],
      series: [{}, {}],
      legend: { show: false },
      cursor: {
        x: panel.over_time,
        y: false,
        points: { show: false },
        drag: { x: true, y: !panel.over_time, setScale: false, dist: 4 },
      },
      hooks: {
        draw: [() => this.#paint(), () => this.#hover()],
        setCursor: [() => this.#hover()],
        setSelect: [() => this.#select()],
      },
    };
  }

  #paint() {
    const { ctx, bbox } = this.#plot;
    if (bbox.width < 1 || bbox.height < 1) return;
    ctx.save();
    ctx.setTransform(uPlot.pxRatio, 0, 0, uPlot.pxRatio, bbox.left, bbox.top);
    paint(ctx, this.#area, this.panel, this.#shown, this.deck.theme);
    ctx.restore();
  }

  #hover() {
    const { left = -1, top = -1 } = this.#plot.cursor;
    const area = this.#area;
    const inside = left >= 0 && this.panel.axes;
    const lines = inside ? readings(this.panel, this.#shown, area, left, top) : [];
    this.#tooltip.replaceChildren(...lines);
    this.#tooltip.classList.toggle("nbo-left", left > area.width / 2);
  }

  #select() {
    const { left, top, width, height } = this.#plot.select;
    const { xAt, yAt } = this.#area;
    this.#plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
    if (width < 4 || height < 4) return;
    this.#zoomTo({ x: [xAt(left), xAt(left + width)], y: [yAt(top + height), yAt(top)] });
  }

  #zoomTo(zoom: Zoom) {
    if (this.panel.over_time) this.deck.time = { x: zoom.x };
    else this.#ownZoom = zoom;
    this.deck.redraw();
  }

  #key(event: KeyboardEvent) {
    const { width, height, xAt, yAt } = this.#area;
    const cursor = this.#plot.cursor;
    const [left, top] = cursor.left! < 0 ? [width / 2, height / 2] : [cursor.left!, cursor.top!];
    const within = (value: number, most: number) => Math.max(1, Math.min(most - 1, value));
    const move = (across: number, down: number) =>
      this.#plot.setCursor({ left: within(left + across, width), top: within(top + down, height) });
    const about = (at: number, ends: Range, by: number) => ends.map((end) => at + by * (end - at));
    const zoom = (by: number) =>
      this.#zoomTo({
        x: about(left, [0, width], by).map(xAt) as Range,
        y: about(top, [height, 0], by).map(yAt) as Range,
      });
    const action = {
      "ArrowLeft": () => move(-8, 0),
      "ArrowRight": () => move(8, 0),
      "ArrowUp": () => move(0, -8),
      "ArrowDown": () => move(0, 8),
      "+": () => zoom(0.5),
      "-": () => zoom(2),
      "0": () => this.#zoomTo({}),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action();
  }

  #logButton(axis: "x" | "y"): HTMLButtonElement {
    return button(`log ${axis}`, () => {
      this.#log[axis] = !this.#scales[axis].log;
      this.draw();
    });
  }
}
