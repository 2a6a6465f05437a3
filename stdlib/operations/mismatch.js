// Compares what a field holds with what was typed into it. No result holds the text, which may be a password.

/**
 * Returns what the field has lost of the typed text, or kept of the old one. An editor may add characters and change
 * the case, so neither counts.
 * @param {string} current The field's text, followed by each image's `alt` after a NUL.
 * @param {string} before
 * @param {string} text
 */
export function findLoss(current, before, text) {
  const [shown, ...pictures] = current.split("\0");
  const wanted = [
    ...pictures
      .reduce((rest, altText) => rest.replace(altText, ""), text)
      .toLowerCase()
      .replaceAll("\u00a0", " ")
      .trim(),
  ];
  const held = [...shown.toLowerCase().replaceAll("\u00a0", " ")];
  let [at, lost] = [0, 0];
  for (const character of wanted) {
    const found = held.indexOf(character, at);
    if (found < 0) lost += 1;
    else at = found + 1;
  }
  if (lost) return `it did not keep all ${wanted.length} characters`;
  // Old text of up to three characters may be the mask's own, such as a dialling code.
  const letters = (/** @type {string} */ value) => value.replace(/[^\p{L}\p{N}]/gu, "");
  const [old, added] = [letters(before), letters(shown).length - letters(text).length];
  return old.length > 3 && added >= old.length && letters(shown).includes(old) ? "it kept its old text" : undefined;
}

/**
 * The amounts that a text may mean, since "1,250" is another number in German. It has none if it is not one number.
 * @param {string} text
 */
function amountsOf(text) {
  const bare = text.replace(/[\p{Sc}%\s']/gu, "").replace("−", "-");
  const english = /^[-+]?(\d{1,3}(,\d\d)*(,\d{3})+|\d*)(\.\d*)?$/;
  const readings = [bare, bare.replace(/[.,]/g, (mark) => (mark === "," ? "." : ","))];
  return /\d/.test(bare) ? readings.filter((it) => english.test(it)).map((it) => Number(it.replaceAll(",", ""))) : [];
}

/**
 * Like `findLoss`, for a field of one line, whose mask may format the text and must not make another value of it.
 * @type {(current: string, before: string, text: string) => string | undefined}
 */
export function findLineMismatch(current, before, text) {
  const letters = (/** @type {string} */ value) => value.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  const [[typed], shown] = [amountsOf(text), amountsOf(current)];
  // Digits that begin with 0, or that a mask puts in groups of other lengths, are a code and not an amount.
  const isAmount = typed !== undefined && !/^0\d/.test(text) && shown.length > 0 && !/^\+/.test(current);
  if (current === text || (isAmount && shown.includes(typed))) return undefined;
  const loss = findLoss(current, before, text);
  if (loss) return loss;
  const isCode = letters(current) === letters(text) && /\d{4}$|^\d{4}/.test(current) && letters(text).length > 6;
  if (isAmount && !isCode) return "it made another amount of the text";
  // A mask for telephone numbers may begin with its own dialling code, and any mask with what it showed before.
  const added = letters(current).slice(0, letters(current).length - letters(text).length);
  const isOwn = added === "" || (/^\(?\+/.test(current) && /^\d{1,3}$/.test(added)) || added === letters(before);
  return isOwn && letters(current).endsWith(letters(text)) ? undefined : "it added to the text";
}
