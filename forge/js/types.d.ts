// The types that the forge's modules share.

import type { Piece } from "../../stdlib/page/plans/text.js";
import type { ElementRule, ListPlan, RecordPlan, Rule } from "../../stdlib/plan.js";

export interface Column {
  name: string;
  rule: Rule;
  /** The value expected for each item, on the page as it was surveyed. */
  values: any[];
}

/** A plan without its columns. */
export type Source = Omit<ListPlan & RecordPlan, "columns">;

/** One way to read a list or a record from a page, which can be written as a draft. */
export interface Strategy {
  key: string;
  kind: "api" | "state" | "feed" | "json_ld" | "dom";
  isRecord?: boolean;
  /** The name of the call or the state that it reads. */
  sourceName?: string;
  /** A selector, or a path in some data. */
  where: string;
  score: number;
  rows: number;
  /** The most useful first, since the last are dropped from a draft that is too long. */
  columns: Column[];
  /** The ways to get its items, the best first. */
  sources: Source[];
  /** The addresses that its draft may reach. */
  urls: string[];
  /** For data: what the survey got, the items of all the pages that it saw, and whether the data says that it has more. */
  data?: { reply: unknown; items: any[]; hasPages: boolean; mayBeFiltered?: boolean };
  /** For elements: the parts of each item, and the nodes of each field that was found in them. */
  dom?: { tree: Tree; scopes: Scope[]; slots: (Node | null)[][] };
}

/** One element for each item, and the part of a rule that leads from the item to it. */
export interface Scope {
  rule: ElementRule;
  nodes: (Node | null)[];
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
  /** Its text as a plan reads it, with line breaks. */
  piece: Piece;
  /** That text on one line. */
  text: string;
  /** Whether it is left out of its parent's text. */
  isHidden: boolean;
  /** Whether it is in a shadow root or a frame. */
  isDeep: boolean;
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
