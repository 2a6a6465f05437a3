// The steps that a session keeps, and the plan that `page.perform` takes. `docs/writes.md` gives the behaviour.

/** `Submission` in `runtime/kernel/src/optional.rs` explains each field. */
export interface Submission {
  method: string;
  url: string;
  body: string;
  began: number;
  isOwnSite: boolean;
  isQuery: boolean;
  isOpen: boolean;
  isHeld: boolean;
  status: number | null;
  call: number | null;
}

/** Something that a page tells its user, such as a toast or the error beside a field. */
export interface Message {
  text: string;
  /** What its markup says of it. */
  tone: "good" | "bad" | "plain";
  href?: string;
}

/** What a page shows at one moment. It holds no field's value. */
export interface Look {
  url: string;
  lines: string[];
  links: { text: string; href: string }[];
  messages: Message[];
  /** What the browser says of a field that keeps its form from being sent. */
  invalid?: string;
}

/** A step that was taken in a session, or by a person at a window. */
export interface TakenStep {
  /** The name of an operation, `keys` for text that went to the focus, or `eval` for what cannot be done again. */
  action: string;
  target?: string;
  /** Other targets that named the same element, by which a repair can find it again. */
  others?: string[];
  value?: string | string[];
  /** Whether the value was a password, and so was not kept. */
  isSecret?: boolean;
  /** When it began, in milliseconds since 1970. */
  began: number;
  before?: Look;
  /** What a click made of a checkbox. */
  checked?: boolean;
  /** Whether its field, or the form of its button, is for a search. */
  isSearch?: boolean;
  /** For a dialog: whether it was open already, and the text for a prompt. */
  wasOpen?: boolean;
  text?: string;
  /** Whether it goes on from the step before: more typing in that field, or the files for that button. */
  continues?: boolean;
}

/** One step of a plan. It has one of the first ten fields. In any text, `{{name}}` stands for an argument. */
export interface PlanStep {
  click?: string;
  hover?: string;
  type?: string;
  fill?: string;
  select?: string;
  upload?: string;
  scroll?: string;
  /** A key, such as `Enter`. */
  press?: string;
  /** Text for whatever has the focus. */
  keys?: string;
  /** Part of a window's address or title, `opener`, or "" for the newest. */
  window?: string;

  /** The text, the options or the files. */
  value?: string | string[];
  /** Clicks a checkbox only if it is not so already. */
  checked?: boolean;
  /** The answer to the dialog that the step opens, and the text for a prompt. */
  dialog?: "accept" | "dismiss";
  answer?: string;
  /** The write that the step sends, such as `POST /tickets/*`. A dry run ends before the first step that has this. */
  sends?: string;
}

/** What a site does when it has taken a write. In each text, `*` stands for anything. */
export interface Success {
  /** What it says. */
  message?: string;
  /** The path that it goes to, with the route in its fragment. */
  url?: string;
  /** A line or a link that it adds to the page. */
  shows?: string;
  /** Whether the last step's target goes away, as a dialog's button does. */
  closes?: boolean;
  /** Messages that it shows then, and that are no refusal. */
  despite?: string[];
}

export interface StepsPlan {
  /** The page to open first. */
  url?: string;
  login?: string;
  steps: PlanStep[];
  success?: Success;
}

/** What being signed in looks like. */
export interface LoginSigns {
  /** The page has a control to sign out. */
  signOut?: boolean;
  /** The page has no control to sign in. */
  noSignIn?: boolean;
  /** The key in local storage of a token. */
  token?: string;
  /** An address whose reply is longer than a guest's. */
  longer?: string;
}
