// One row's step, for each learner, as small tables.

import { element, type Model, save, type View } from "./dom.ts";

interface Table {
  heading: string;
  facts: string;
  /** The first row names the columns. */
  rows: string[][];
  note: string;
}

function table({ heading, facts, rows, note }: Table): HTMLElement {
  const lines = rows.map((row, i) =>
    element("tr", "", {}, ...row.map((text) => element(i ? "td" : "th", "", {}, text)))
  );
  const title = element("div", "", {}, element("b", "", {}, heading), " ", facts);
  const caption = element("figcaption", "", {}, note);
  return element("figure", "", {}, title, element("table", "", {}, ...lines), caption);
}

export function inspector(model: Model, root: HTMLElement): View {
  const body = element("div", "nbo-steps");
  const details = element("details", "", {}, element("summary", "", {}, "Inspect this row"), body);
  const follow = () => (details.open = model.get("expanded"));
  details.ontoggle = () => save(model, "expanded", details.open);
  model.on("change:expanded", follow);
  follow();
  root.append(details);
  return {
    draw: () =>
      body.replaceChildren(...(model.get<{ steps?: Table[] }>("frame").steps ?? []).map(table)),
  };
}
