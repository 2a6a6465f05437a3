// The types that the forge's modules share.

/** Source text, or a bracketed list that is printed on one line where it fits. */
export type Code = string | Group;

export interface Group {
  open: string;
  items: Code[];
  close: string;
  /** `object` and `block` always take a line for each item; a block's items have no commas. */
  layout?: "object" | "block";
}

export interface Column {
  name: string;
  /** The expression that computes the column for one item. */
  code: Code;
  /** The value expected for each item, on the page as it was surveyed. */
  values: any[];
}

/** A draft's `extract` or `run` function, which is the part that depends on where its rows come from. */
export interface EntryPoint {
  kind: "extract" | "run";
  /** The URLs that it requests. An `extract` opens the first. */
  urls: string[];
  body: Code[];
  /** A recorded reply that replaces the network while the draft is checked. Without it, the draft's GET is sent. */
  reply?: unknown;
}

/** One way to read a list from a page, which can be written as a draft. */
export interface Strategy {
  key: string;
  kind: "api" | "state" | "feed" | "json_ld" | "dom";
  /** The name of the call or the state that it reads. */
  sourceName?: string;
  /** A selector, or a path in some data. */
  where: string;
  score: number;
  rows: number;
  /** The most useful first, since the last are dropped from a draft that is too long. */
  columns: Column[];
  /** The ways to write its entry point, the best first. */
  entryPoints: ((columns: Column[]) => EntryPoint)[];
  /** One complete item of the data, as an example. */
  item?: unknown;
}

/** An element of the page's snapshot. */
export interface Node {
  tag: string;
  attrs: Record<string, string>;
  classes: string[];
  parent: Node | null;
  children: Node[];
  content: (Node | string)[];
  /** Its descendants are the tree's nodes after `index` and before `end`. */
  index: number;
  end: number;
  /** Its text as the `words` helper reads it. `raw` is its text as `textContent` gives it. */
  text: string;
  raw: string;
  /** Whether it matches the `unseen` selector, and so is left out of its parent's `text`. */
  unseen: boolean;
  /** How much its text counts: 1 in the main content, and little in a menu. */
  prominence: number;
}

export interface Tree {
  nodes: Node[];
  base: string;
  lang: string;
}

/** Property names and indexes. An index of -1 is the last item. */
export type Path = (string | number)[];
