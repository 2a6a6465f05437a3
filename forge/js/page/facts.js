// Functions that run in the page to collect its metadata. Each is sent as source text, so it can use nothing else from
// this module.

/**
 * Whether the open URL is JSON or XML, which a browser wraps in a page.
 * @param {boolean} isBrowser
 */
export function isData(isBrowser) {
  // A download leaves the tab blank.
  if (location.protocol === "about:") return true;
  // Avoid `document.body` on XML: the static DOM would record that a browser might have answered differently.
  if (document.querySelector("frameset")) return false;
  if (!document.querySelector("body") || (isBrowser && !/html/.test(document.contentType))) return true;
  const isBare =
    !document.querySelector("body > :not(pre, div:empty)") && /^\s*[[{<]/.test(document.body.textContent ?? "");
  return isBare || document.querySelector("body > rss, body > feed") !== null;
}

/**
 * Scrolls the page, and the largest pane that scrolls by itself, to the end or back to the start. Returns the page's
 * text as it was before.
 * @param {boolean} toEnd
 */
export function scrollAll(toEnd) {
  const MIN_PANE_HEIGHT = 200;
  const panes = [...document.querySelectorAll("body, body *")].filter((element) => {
    return (
      element.clientHeight > MIN_PANE_HEIGHT &&
      element.scrollHeight > element.clientHeight &&
      /auto|scroll/.test(getComputedStyle(element).overflowY)
    );
  });
  const [pane] = panes.sort((a, b) => b.clientHeight * b.clientWidth - a.clientHeight * a.clientWidth);
  // biome-ignore lint/performance/useDomNodeTextContent: the lines that are shown are wanted.
  const { innerText } = document.body;
  for (const element of [document.scrollingElement, pane])
    element?.scrollTo({ top: toEnd ? element.scrollHeight : 0, behavior: "instant" });
  return innerText;
}

/**
 * The names under which `page.ssrState` will find something. Without a browser, asking for any other name would be
 * recorded as something that a browser might have answered differently.
 * @param {boolean} isBrowser
 */
export function stateNames(isBrowser) {
  const MAX_ASSIGNMENTS = 20;
  const MIN_STATE_LENGTH = 100;
  const isJson = (/** @type {string} */ text) => {
    try {
      return typeof JSON.parse(text.replace(/;\s*$/, "")) === "object";
    } catch {
      return false;
    }
  };
  const names = isBrowser
    ? Object.getOwnPropertyNames(window).filter((name) => /^(__[A-Z][A-Z\d_]*__|__pinia)$/.test(name))
    : [];
  for (const script of document.querySelectorAll("script")) {
    const text = script.textContent ?? "";
    if (/json/i.test(script.type)) {
      if (script.id && !/ld\+json/i.test(script.type) && isJson(text)) names.push(script.id);
      continue;
    }
    const assignments = text.matchAll(/(?:^|[;\n])\s*(?:window\.|var )([\w$]+)\s*=\s*(?=[[{]|JSON\.parse)/g);
    for (const { 0: head, 1: name, index } of [...assignments].slice(0, MAX_ASSIGNMENTS)) {
      const rest = text.slice(index + head.length).trim();
      if (rest.length > MIN_STATE_LENGTH && (isBrowser || isJson(rest) || isJson(rest.split("\n", 1)[0])))
        names.push(name);
    }
  }
  return [...new Set(names)];
}

/** Collects the page's title, framework, feeds, JSON-LD and forms. */
export function facts() {
  const all = (/** @type {string} */ selector) => [...document.querySelectorAll(selector)];
  const address = (/** @type {string | null} */ href) => URL.parse(href ?? "", document.baseURI)?.href ?? "";
  const textOf = (/** @type {Element | null | undefined} */ element) =>
    element?.textContent?.replace(/\s+/g, " ").trim() || undefined;
  const MAX_FORM_FIELDS = 60;
  const FRAMEWORKS = {
    "Next.js": '#__NEXT_DATA__, script[src*="/_next/"]',
    Nuxt: '#__nuxt, script[src*="/_nuxt/"]',
    Gatsby: "#___gatsby",
    SvelteKit: "[data-sveltekit-preload-data]",
    Astro: "astro-island",
    Angular: "[ng-version], [ng-app]",
    Vue: "[data-v-app], [data-server-rendered]",
    React: "[data-reactroot]",
    Turbo: "turbo-frame",
    htmx: "[hx-get]",
  };
  const [framework] = Object.entries(FRAMEWORKS).find(([, selector]) => document.querySelector(selector)) ?? [];
  const forms = all("form").map((form) => ({
    method: form.getAttribute("method")?.toUpperCase() === "POST" ? "POST" : "GET",
    action: address(form.getAttribute("action")),
    submit: textOf(form.querySelector("button")),
    fields: [...form.querySelectorAll("input[name], select[name], textarea[name]")]
      .slice(0, MAX_FORM_FIELDS)
      .map((field) => ({
        name: field.getAttribute("name") ?? "",
        type: field.localName === "input" ? (field.getAttribute("type")?.toLowerCase() ?? "text") : field.localName,
        label:
          textOf(/** @type {HTMLInputElement} */ (field).labels?.[0]) ?? field.getAttribute("placeholder") ?? undefined,
        required: field.hasAttribute("required") || undefined,
        options:
          field.localName === "select"
            ? [...field.querySelectorAll("option")].map((option) => option.value)
            : undefined,
      })),
  }));
  const named = (/** @type {string} */ selector, /** @type {string} */ value) =>
    Object.fromEntries(all(selector).map((element) => [element.getAttribute("name"), element.getAttribute(value)]));
  return {
    url: location.href,
    base: document.baseURI,
    title: document.title,
    lang: document.documentElement.getAttribute("lang") ?? "",
    framework: framework ?? document.querySelector('meta[name="generator"]')?.getAttribute("content"),
    feeds: all('link[rel~="alternate"]:is([type*="rss"], [type*="atom"])').map((link) =>
      address(link.getAttribute("href")),
    ),
    linkedData: all('script[type="application/ld+json"]').map((script) => script.textContent ?? ""),
    frames: all("iframe[src], frame[src]").map((frame) => address(frame.getAttribute("src"))),
    properties: Object.fromEntries(
      all("meta[property][content]").map((meta) => [meta.getAttribute("property"), meta.getAttribute("content")]),
    ),
    forms,
    heading: textOf(document.querySelector("h1, h2")) ?? "",
    hasPassword: document.querySelector('input[type="password" i]') !== null,
    // These may hold tokens, which are wanted only to be kept out of the report.
    named: { meta: named("meta[name]", "content"), input: named('input[type="hidden"][name]', "value") },
  };
}

/**
 * The length of the JSON that a GET returns without cookies, or 0 if it fails. The page makes the request, so that a
 * refusal does not count against the run.
 * @param {string} url
 * @param {Record<string, string>} headers
 */
export async function lengthWithoutCookies(url, headers) {
  try {
    const reply = await fetch(url, {
      headers,
      credentials: "omit",
      cache: "no-store",
      signal: AbortSignal.timeout(4000),
    });
    return reply.ok ? JSON.stringify(await reply.json()).length : 0;
  } catch {
    return 0;
  }
}
