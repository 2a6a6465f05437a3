// Repairs the common mistakes that make hand-built XML ill-formed. It never adds or closes a tag, so a truncated
// document stays ill-formed.

/** The characters that XML forbids everywhere, even in CDATA. */
const FORBIDDEN = /[^\t\n\r\x20-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;
const PREDEFINED = ["amp", "lt", "gt", "quot", "apos"];

/** The tokens to repair or to skip. An unclosed section runs to the end, so that nothing in it is taken for markup. */
const TOKEN = new RegExp(
  [
    String.raw`<!\[CDATA\[.*?(?:\]\]>|$)`,
    "<!--.*?(?:-->|$)",
    String.raw`<\?.*?(?:\?>|$)`,
    String.raw`<!DOCTYPE[^[>]*(?:\[.*?(?:\]\s*>|$))?`,
    String.raw`(?:&#(?:\d+|[xX][\da-fA-F]+);){1,64}`,
    String.raw`&(?:[\w.-]+;)?`,
    String.raw`<(?![\p{L}_/])`,
    String.raw`\]\]>`,
  ].join("|"),
  "gsu",
);

/**
 * Removes forbidden characters. A form feed or a vertical tab separates words, so it becomes a space.
 * @param {string} text
 */
function withoutForbidden(text) {
  return text.replace(FORBIDDEN, (character) => (/\s/.test(character) ? " " : ""));
}

/** @param {string} text */
function asReferences(text) {
  return [...text].map((character) => `&#${character.codePointAt(0)};`).join("");
}

/**
 * Joins the halves of a surrogate pair, and drops references to forbidden characters.
 * @param {string} references
 */
function repairNumericReferences(references) {
  const codes = [...references.matchAll(/#(x?)(\w+)/gi)].map(([, hex, digits]) =>
    Number.parseInt(digits, hex ? 16 : 10),
  );
  return asReferences(withoutForbidden(String.fromCodePoint(...codes.filter((code) => code <= 0x10ffff))));
}

/**
 * Escapes a bare `&` or `<`, spells HTML's entities by number, and drops comments and control characters.
 * @param {string} xml
 * @param {(entity: string) => string} decodeEntity Decodes an entity such as "&rsquo;". An unknown one is unchanged.
 */
export function repairXml(xml, decodeEntity) {
  const declared = new Set(PREDEFINED);
  /** @type {Map<string, string>} */
  const repaired = new Map();
  return withoutForbidden(xml).replace(TOKEN, (token) => {
    if (token === "&" || token === "<") return asReferences(token);
    if (token === "]]>") return "]]&gt;";
    if (token.startsWith("&#")) return repairNumericReferences(token);
    if (token.startsWith("&")) {
      if (declared.has(token.slice(1, -1))) return token;
      if (!repaired.has(token)) repaired.set(token, asReferences(decodeEntity(token)));
      return repaired.get(token) ?? token;
    }
    if (token.startsWith("<!DOCTYPE")) {
      for (const [, name] of token.matchAll(/<!ENTITY\s+([\w.-]+)/g)) declared.add(name);
    }
    const isClosedComment = token.startsWith("<!--") && token.endsWith("-->");
    const isClosedInstruction = token.startsWith("<?") && token.endsWith("?>");
    return isClosedComment || isClosedInstruction ? "" : token;
  });
}
