// Reads what a page's words say of its list: its total, that nothing matched, or that something failed.

/** A whole number, with or without separators between its thousands. */
export const COUNT = String.raw`\d{1,3}(?:[,.'\u00a0\u202f]\d{3})+|\d+`;
const OF = "of|out of|von|sur|de|di|van|av|af|z|ze|из|з|/|共|（?全";
/** "21–40 of 130", and its Japanese order, "130件中 21〜40件". */
const RANGE = new RegExp(
  `(?<from>${COUNT}) ?(?:[-–—~〜]|to|bis|à|a|al|до|至|到) ?(?<to>${COUNT})[^\\d|]{0,16}?(?:${OF})[ a-z]{0,12}?(?<total>${COUNT})`,
  "i",
);
const RANGE_AFTER_TOTAL = new RegExp(`(?<total>${COUNT}) ?件中 ?(?<from>${COUNT}) ?件?[-–~〜～] ?(?<to>${COUNT})`);
const SHOWN = new RegExp(
  `(?:showing|displaying|viewing|viewed|loaded) (?<to>${COUNT})[ a-z]{0,12} (?:of|out of) (?<total>${COUNT})`,
  "i",
);
export const ESTIMATE =
  /\b(about|approx\w*|around|ungefähr|etwa|environ|aproximadamente|circa|примерно)\b|[约約~≈] ?\d/i;

const THINGS = "results?|match(es)?|items?|rows?|records?|entries|hits|products?|data|posts?|articles?";
const NOTHING_MATCHED = new RegExp(
  [
    String.raw`(^|[.:!,] |there (are|were|is) |sorry,? )no\b(?! (thanks|account|one|fees?|ads|cookies)\b)[^.?]{0,40}\b(${THINGS}|found|available|yet|match\w*|to (show|display))\b`,
    String.raw`^no (open |more |new )?\p{L}+s\.?$|(^|[^\d,.])0 (${THINGS})\b|\b(${THINGS})\W{1,3}0\)?$`,
    String.raw`nothing (was |were )?(found|match|here|to (show|see|display))|\b(returned|found|gave|with) no (${THINGS})`,
    "(not|n['’]t) (match|find|return|found) any|(list|queue|inbox) is empty",
    "keine? .{0,24}(treffer|ergebnis|gefunden|einträge|vorhanden)|nichts gefunden|aucune? (résultat|élément|produit|article|donnée)",
    "no (se (han )?encontr|hay (resultados|datos))|sin resultados|ningún resultado|nenhum (resultado|item|registro|produto)|sem resultados",
    "nessun (risultato|prodotto|elemento)|geen (resultaten|.{0,20}gevonden)|inga (resultat|träffar)|ingen (resultater|treff)|ei tuloksia",
    "brak wyników|nie znaleziono|žádné výsledky|sonuç bulunamadı|ничего не найдено|нет результатов|нічого не знайдено",
    "[没沒]有(找到|相关|相關|结果|結果|数据)|未找到|[暂暫][无無]|无结果|見つかりません|該当する.{0,12}ありません|(^|\\D)0 ?件|결과가 없|không (tìm thấy|có kết quả)|لا توجد نتائج",
  ].join("|"),
  "iu",
);
const FAILED =
  /something went wrong|an? (\w+ )?error (has )?(occurred|happened)|(internal|server|database|application|unexpected) error|^error\b|try again later|(temporarily|currently|service) unavailable|(for|under|scheduled) maintenance|failed to (load|fetch)|(could not|couldn['’]t|unable to) (load|be loaded|connect)|fehler (ist )?aufgetreten|erreur (est survenue|interne)|ocurri[óo] un error|произошла ошибка|出错了|发生错误|エラーが発生/i;

/** @param {string} text */
export const countOf = (text) => Number(text.replace(/\D/g, ""));

/**
 * The number of items that a page states. A range such as "21–40 of 130" needs no pattern, since it can be checked
 * against the rows.
 * @param {string[]} texts The texts around the list.
 * @param {{pattern?: unknown, rows: number[]}} list The plan's `total`, and the numbers of rows that a range may span.
 * @returns {{total: number, from?: number} | undefined}
 */
export function statedTotal(texts, { pattern, rows }) {
  const exact = texts.filter((text) => !ESTIMATE.test(text));
  for (const text of exact) {
    const {
      from = "1",
      to,
      total,
    } = (RANGE.exec(text) ?? RANGE_AFTER_TOTAL.exec(text) ?? SHOWN.exec(text))?.groups ?? {};
    const isOfThisList = to && rows.includes(countOf(to) - countOf(from) + 1) && countOf(to) <= countOf(total);
    if (isOfThisList) return { total: countOf(total), from: countOf(from) };
  }
  const stated =
    typeof pattern === "string" && exact.map((text) => new RegExp(pattern, "i").exec(text)?.[1]).find(Boolean);
  return stated ? { total: countOf(stated) } : undefined;
}

/**
 * Whether a page says that its list is empty. A question, such as "No results? Try the archive", says nothing.
 * @type {(lines: string[], pattern: unknown) => boolean}
 */
export const saysNothingMatched = (lines, pattern) =>
  lines.some((line) => NOTHING_MATCHED.test(line.replace(/^[^.!]*\?(?!["”'»])/, ""))) ||
  statedTotal(lines, { pattern, rows: [] })?.total === 0;

/** The line in which a page says that something failed, if any. @param {string[]} lines */
export const failureIn = (lines) => lines.find((line) => FAILED.test(line));
