// Small helpers. Text only ever enters the page as text, never as markup.

export interface Model {
  get<T>(name: string): T;
  set(name: string, value: unknown): void;
  save_changes(): void;
  on(event: string, callback: () => void): void;
  send(content: object): void;
}

export interface View {
  draw(): void;
  destroy?(): void;
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className = "",
  attributes: Record<string, string> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export function button(text: string, action: () => void, title = ""): HTMLButtonElement {
  const node = element("button", "", { type: "button", title }, text);
  node.onclick = action;
  return node;
}

/** Writing the same text again would still cost a layout. */
export function write(node: HTMLElement, text: string) {
  if (node.textContent !== text) node.textContent = text;
}

export function press(node: HTMLElement, pressed: boolean) {
  node.setAttribute("aria-pressed", String(pressed));
}

export function save(model: Model, name: string, value: unknown) {
  model.set(name, value);
  model.save_changes();
}

export function short(value: number, digits = 4): string {
  const size = Math.abs(value);
  if (!Number.isFinite(value)) return "–";
  for (const [unit, suffix] of [[1e9, "G"], [1e6, "M"], [1e3, "k"]] as const) {
    if (size >= unit && size < 1e12) return short(value / unit, digits) + suffix;
  }
  const rounded = Number(value.toPrecision(digits));
  const text = size && (size < 1e-4 || size >= 1e12) ? rounded.toExponential() : String(rounded);
  return text.replace("e+", "e").replaceAll("-", "−");
}

export const count = (rows: number) => Math.round(rows).toLocaleString("en-US");
