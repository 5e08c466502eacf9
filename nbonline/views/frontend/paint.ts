// Paints a panel's image, series and texts. uPlot's own series share one sorted x; ours need not.

import type { Image, Panel, Series } from "./frame.ts";
import { barWidth, type Scale } from "./scales.ts";

/** The plotting area, in CSS pixels from its own top left corner. */
export class Area {
  constructor(public xs: Scale, public ys: Scale, public width: number, public height: number) {}

  x = (value: number) => share(this.xs, value) * this.width;
  y = (value: number) => (1 - share(this.ys, value)) * this.height;
  xAt = (pixel: number) => valueAt(this.xs, pixel / this.width);
  yAt = (pixel: number) => valueAt(this.ys, 1 - pixel / this.height);
}

function share({ forward, range }: Scale, value: number): number {
  const part = (forward(value) - range[0]) / (range[1] - range[0]);
  // A canvas drops a line whose end is absurdly far off.
  return Number.isFinite(part) ? Math.max(-1e3, Math.min(1e3, part)) : NaN;
}

const valueAt = ({ back, range }: Scale, part: number) =>
  back(range[0] + part * (range[1] - range[0]));

export interface Theme {
  ink: string;
  faint: string;
  grid: string;
  font: string;
}

type Pen = CanvasRenderingContext2D;
const DASHES: Record<string, number[]> = { dashed: [6, 4], dotted: [1.5, 3] };

export function paint(pen: Pen, area: Area, panel: Panel, shown: Series[], theme: Theme) {
  pen.save();
  pen.beginPath();
  pen.rect(0, 0, area.width, area.height);
  pen.clip();
  if (panel.image?.values.length) paintImage(pen, area, panel.image);
  for (const series of shown) {
    pen.save();
    pen.strokeStyle = pen.fillStyle = series.colour;
    pen.beginPath();
    if (series.style === "points") points(pen, area, series);
    else if (series.style === "bars") bars(pen, area, series);
    else if (series.low) band(pen, area, series);
    else if (series.style !== "level") line(pen, area, series);
    pen.restore();
  }
  paintTexts(pen, area, panel, theme);
  pen.restore();
  for (const series of shown) if (series.style === "level") level(pen, area, series);
}

function line(pen: Pen, area: Area, series: Series) {
  const { x, y, style, width } = series;
  if (y.length === 1) return points(pen, area, series);
  let down = false;
  for (let i = 0; i < y.length; i++) {
    const [left, top] = [area.x(x[i]), area.y(y[i])];
    const real = !Number.isNaN(left + top);
    if (real && down) pen.lineTo(left, top);
    else if (real) pen.moveTo(left, top);
    down = real;
  }
  pen.lineWidth = (style === "ghost" ? 4 : 1.6) * width;
  pen.globalAlpha = style === "ghost" ? 0.4 : 1;
  pen.lineJoin = "bevel";
  pen.setLineDash(DASHES[style] ?? []);
  pen.stroke();
}

function points(pen: Pen, area: Area, { x, y, width }: Series) {
  const radius = 2.6 * width;
  for (let i = 0; i < y.length; i++) {
    const [left, top] = [area.x(x[i]), area.y(y[i])];
    pen.moveTo(left + radius, top);
    pen.arc(left, top, radius, 0, 2 * Math.PI);
  }
  pen.globalAlpha = y.length < 50 ? 1 : 0.65;
  pen.fill();
}

/** On a log axis, an area that reaches zero runs off the bottom. */
const floorOf = (area: Area, low: number) => area.ys.log && low <= 0 ? area.height : area.y(low);

function bars(pen: Pen, area: Area, series: Series) {
  const half = barWidth(series) / 2;
  series.y.forEach((value, i) => {
    const [left, right] = [area.x(series.x[i] - half), area.x(series.x[i] + half)];
    const top = area.y(value);
    pen.rect(left, top, right - left, floorOf(area, series.low![i]) - top);
  });
  pen.globalAlpha = 0.85;
  pen.fill();
}

function band(pen: Pen, area: Area, { x, y, low, style }: Series) {
  let start = 0;
  for (let end = 0; end <= y.length; end++) {
    if (!Number.isNaN(area.x(x[end]) + area.y(y[end]) + low![end])) continue;
    pen.moveTo(area.x(x[start]), area.y(y[start]));
    for (let i = start; i < end; i++) pen.lineTo(area.x(x[i]), area.y(y[i]));
    for (let i = end - 1; i >= start; i--) pen.lineTo(area.x(x[i]), floorOf(area, low![i]));
    start = end + 1;
  }
  pen.globalAlpha = style === "stacked" ? 0.85 : 0.22;
  pen.fill();
}

function level(pen: Pen, area: Area, { y, colour }: Series) {
  const top = area.y(y[y.length - 1]);
  if (!(top >= 0 && top <= area.height)) return;
  pen.beginPath();
  pen.moveTo(area.width + 1, top);
  pen.lineTo(area.width + 8, top - 4);
  pen.lineTo(area.width + 8, top + 4);
  pen.fillStyle = colour;
  pen.fill();
}

function paintTexts(pen: Pen, area: Area, { texts }: Panel, theme: Theme) {
  pen.font = `11px ${theme.font}`;
  let lastLabel = -Infinity;
  for (const { text, x, y } of texts) {
    pen.save();
    pen.translate(area.x(x) || 0, y === null ? 0 : area.y(y));
    if (y !== null) {
      Object.assign(pen, { fillStyle: theme.ink, textAlign: "center", textBaseline: "middle" });
      pen.fillText(text, 0, 0);
    } else {
      Object.assign(pen, { fillStyle: theme.faint, strokeStyle: theme.faint, lineWidth: 1 });
      pen.setLineDash(DASHES.dotted);
      pen.stroke(new Path2D(`M0 0V${area.height}`));
      if (Math.abs(area.x(x) - lastLabel) > 12) {
        lastLabel = area.x(x);
        pen.rotate(-Math.PI / 2);
        Object.assign(pen, { textAlign: "right", textBaseline: lastLabel < 14 ? "top" : "bottom" });
        pen.fillText(text, -3, lastLabel < 14 ? 2 : -1);
      }
    }
    pen.restore();
  }
}

/** The image's value at a point: its cell's, or between the nearest four for contours. */
export function sample({ values, rows, columns, extent, style }: Image, x: number, y: number) {
  const across = (x - extent[0]) / (extent[1] - extent[0]);
  const up = (y - extent[2]) / (extent[3] - extent[2]);
  if (!(across >= 0 && across < 1 && up >= 0 && up < 1)) return NaN;
  if (style !== "contours" || rows < 2 || columns < 2) {
    return values[Math.floor(up * rows) * columns + Math.floor(across * columns)];
  }
  const [column, row] = [across * (columns - 1), up * (rows - 1)];
  const corner = Math.floor(row) * columns + Math.floor(column);
  const along = (i: number) => values[i] + (column % 1) * (values[i + 1] - values[i]);
  return along(corner) + (row % 1) * (along(corner + columns) - along(corner));
}

function paintImage(pen: Pen, area: Area, image: Image) {
  const { edges, colours } = image;
  const pixels = new ImageData(Math.ceil(area.width), Math.ceil(area.height));
  const xs = Array.from({ length: pixels.width }, (_, i) => area.xAt(i + 0.5));
  let shade = 0; // Neighbouring pixels are alike, so the search starts from the last one.
  for (let row = 0, at = 0; row < pixels.height; row++) {
    const y = area.yAt(row + 0.5);
    for (let column = 0; column < pixels.width; column++, at += 4) {
      const value = sample(image, xs[column], y);
      if (!Number.isFinite(value)) continue;
      while (shade < edges.length - 2 && value >= edges[shade + 1]) shade++;
      while (shade > 0 && value < edges[shade]) shade--;
      for (let k = 0; k < 4; k++) pixels.data[at + k] = 255 * colours[4 * shade + k];
    }
  }
  const sheet = new OffscreenCanvas(pixels.width, pixels.height);
  sheet.getContext("2d")!.putImageData(pixels, 0, 0);
  pen.drawImage(sheet, 0, 0);
}
