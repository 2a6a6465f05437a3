// What the forge's modules hand to each other.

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
  /** The expression that gives it for one item. */
  code: Code;
  /** What that should give, item by item, on the page as it was seen. */
  values: any[];
}

/** The part of a draft that depends on where its rows come from. */
export interface EntryPoint {
  kind: "extract" | "run";
  /** The addresses that it reaches. An `extract` opens the first. */
  urls: string[];
  body: Code[];
  /** Stands for the network while the draft is checked. Without it, the draft's GET is really sent. */
  reply?: unknown;
}

export interface Strategy {
  key: string;
  kind: "api" | "state" | "feed" | "json_ld" | "dom";
  /** A selector, or a path in some data. */
  /** The name of the call or the state that it reads. */
  sourceName?: string;
  where: string;
  score: number;
  rows: number;
  /** The most telling first: the last are dropped from a draft that is too long. */
  columns: Column[];
  /** Ways to write it, the best first. */
  entryPoints: ((columns: Column[]) => EntryPoint)[];
  /** One item of data, whole. */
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
  /** Its text as `words` gives it, and as `textContent` does. */
  text: string;
  raw: string;
  /** It is left out of its parent's `text`. */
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
