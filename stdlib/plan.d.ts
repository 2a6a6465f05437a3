// The plans that `page.list` and `page.record` take. `docs/plans.md` gives the behaviour.
//
// A plan is plain JSON. In its `url`, `login`, `steps` and `request`, `{{name}}` stands for the argument of that name.

import type { LoginSigns, PlanStep } from "./steps.js";

/**
 * A way into JSON: `"data.items"`, or an array of steps where a name has a dot in it. `*` is every item of an array or
 * a map, and `{ key: "owner" }` is the first item of an array that has that field.
 */
export type DataPath = string | Step[];
export type Step = string | number | Record<string, string>;

/** What is done with a cell's text, in this order. */
export interface Conversion {
  /** The site no longer shows this, so it is null. A repair writes it, to keep the column. */
  gone?: boolean;
  /** One of its lines, from 0, where -1 is the last. A text gives the rest of the line that begins with it. */
  line?: number | string;
  /** One part of a line such as "Berlin · 3 days ago", from 0. */
  part?: number;
  /** The text after these words, or null if they are not there. */
  after?: string;
  /** The text before these words. */
  before?: string;
  /** What a regular expression matches: its first group, if it has one. */
  match?: string;
  as?: "number" | "price" | "boolean" | "text" | "url" | "plain";
  /** The decimal mark of a `number` or a `price`. */
  decimal?: "." | ",";
  /** What stands beside the number. With any other unit, the cell stays text. */
  unit?: string;
}

export interface ElementRule extends Conversion {
  /** A selector within the item. Without it, the whole item is read. */
  at?: string;
  /** A regular expression that the element's text must match. */
  saying?: string;
  attribute?: string;
  /** An attribute that holds an address, which is made absolute. */
  link?: string;
  /** Leaves out the text of child elements. */
  own?: boolean;
  /** Gives every match, as an array. */
  all?: boolean;
  /** Reads what is struck out, and not what replaced it. */
  struck?: boolean;

  /** In a list: reads the `nth` sibling after the item that matches this selector. */
  beside?: string;
  nth?: number;
  /** In a table: reads the cell under this header, or at this position. */
  header?: string;
  cell?: number;
  /** Reads the value of this label. */
  label?: string;
  /** In a record: a selector for the part of the page to search. */
  within?: string;
  /** In a record: a path into JSON-LD, whose first step is a `@type`. */
  linked?: DataPath;
}

export interface DataRule extends Conversion {
  path: DataPath;
  /** A factor, or one for each value of the field at `scaleBy`. */
  scale?: number | Record<string, number>;
  scaleBy?: DataPath;
  /** The two halves of an address, between which the value goes. */
  between?: [string, string];
}

/** A string is a selector in a page, and a path in data. */
export type Rule = string | Step[] | ElementRule | DataRule;

export interface PlanRequest {
  url: string;
  method?: "GET" | "POST";
  headers?: Record<string, string>;
  /** An object is sent as JSON. */
  body?: unknown;
  form?: Record<string, string>;
  /** Opens the plan's `url` first, and sends its `cookies`, or with `page`, its credential headers too. */
  auth?: "page" | "cookies";
}

/** How an API is asked for its next page. */
export interface Paging {
  /** Where the request takes it, such as `"query.after"` or `"body.variables.cursor"`. */
  parameter: DataPath;
  /** Where the reply gives it. Without this, the parameter is a counter. */
  from?: DataPath;
  /** The counter's value on the first page, if the request leaves it out. */
  start?: number;
  /** What the counter counts. */
  counts?: "pages" | "items";
}

export interface Plan {
  /** The page to open. With none of the sources below, its elements are read. */
  url?: string;
  /** A user and password, for the origin of the plan's first address. */
  login?: string;
  /** What to do on that page before it is read, such as filling in a search. */
  steps?: PlanStep[];
  /** What the page looks like with the login that it needs. */
  signedIn?: LoginSigns;
  request?: PlanRequest;
  /** Part of the address of an API call that the page makes itself. */
  call?: string;
  /** The name of the page's server-rendered state. */
  state?: string;
  /** A `@type` in the page's JSON-LD. */
  linked?: string;
  /** Whether to read open shadow roots and same-origin frames too. */
  deep?: boolean;
  /** The path of the names for items that are arrays. */
  names?: DataPath;
  columns: Record<string, Rule>;
}

export interface ListPlan extends Plan {
  /** A selector in a page, or a path in data. */
  items?: DataPath;
  /** A selector for a table, in place of `items`. */
  table?: string;
  /** The name of the root element, if the reply is XML. `items` is then a tag's name. */
  xml?: string;
  /** Keeps only the items of data that have these fields. */
  where?: Record<string, string>;
  /** `main` skips what is in a menu, a sidebar or a footer. `siblings` fails if the like of items stand unread among them. */
  guards?: ("main" | "siblings")[];
  /** The columns that identify an item. */
  key?: string[];
  /** In a page, a regular expression whose group is the stated number of items. In data, its path. */
  total?: DataPath;
  /** In a page, a selector for the next link or button. With `false`, only the first page is read. */
  next?: string | false;
  paging?: Paging;
  /** Whether the list is known to grow as it is scrolled, so that it is given longer to. */
  scrolls?: boolean;
}

export interface RecordPlan extends Plan {
  /** In data, the path of the record. */
  item?: DataPath;
}
