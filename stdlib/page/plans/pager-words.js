// What the label of a link or a button says about paging, in the languages that the web is mostly written in.

/**
 * @typedef {"next" | "more" | "older" | "arrow" | "away"} Meaning `away` is any other direction: back, to the last
 *   page, or to the next article.
 */

/** @type {(label: string) => Meaning | undefined} */
export function meaningOfLabel(label) {
  const MAX_LABEL_LENGTH = 48;
  const NEXT = `next|weiter|vor|vorwärts|nächste[nrs]?|naechste|suivante?s?|suiv|siguientes?|sig|seguinte|seguente|següent
    |pr[oó]xim[oa]s?|prossim[oai]|successiv[oaie]|succ|avanti|avançar|volgende|verder|nästa|neste|næste|næsta|seuraava[t]?
    |następn[aey]|dalej|další|ďalší|ďalej|ďalšia|nasledujúca|následující|következő|tovább|următo[a]?r[a-z]*|înainte|sonraki|ileri
    |sljedeć[aie]|sledeć[aie]|naslednj[ai]|naprej|järgmine|nākam[aāi]+s?|kitas|toliau|berikutnya|selanjutnya|seterusnya|lanjut
    |tiếp|sau|susunod|след|следующ[а-я]+|далее|дальше|впер[её]д|туда|наступн[а-я]+|далі|следващ[а-я]*|напред|следећа
    |επόμεν[\\p{L}]+|הבא|הבאה|التالي|التالية|بعدی|بعد|اگلا|अगला|अगले|आगे|পরবর্তী|შემდეგი|հաջորդ`;
  const NEXT_UNSPACED = /下一?[页頁]|[后後]一?[页頁]|下一个|次[のへ頁ペ]|^次$|つぎ|다음|ถัดไป|หน้าต่อไป/;
  const MORE = `(load|show|view|see|fetch|get|display) (\\d+ )?(more|next|older)|^more( \\w+){0,2}$
    |mehr (laden|anzeigen)|weitere .*(laden|anzeigen)|(charger|afficher|voir) (plus|davantage)|plus de résultats
    |(cargar|mostrar|ver) más|(carregar|mostrar|ver) mais|(carica|mostra) altr[oie]|meer (laden|tonen|weergeven)|(toon|laad) meer
    |(visa|ladda) fler|(vis|last) flere|näytä lisää|(pokaż|załaduj|wczytaj) więcej|(načíst|zobrazit) (další|více)|daha fazla
    |(показать|загрузить) (ещ[её]|больше)|показати ще|[加載载查看显顯示]+更多|もっと(見る|みる)|さらに(表示|読み込)|더 ?보기|xem thêm
    |muat lebih|(تحميل|عرض) المزيد`;
  const OLDER = `older|earlier|ältere[nr]?|ancien(ne)?s|antigu[oa]s|antig[oa]s|vecchi|oudere?|äldre|eldre|ældre|starsze|starší
    |vanhemmat|старые|ранее|раньше`;
  const AWAY = `prev|previous|back|first|last|end|newer|zurück|vorherige[nrs]?|erste|letzte|neuere|précédente?s?|premi[eè]re?
    |derni[eè]re?|anterior(es)?|primer[ao]?|[uú]ltim[oa]|precedent[ei]|indietro|vorige|laatste|föregående|sista|forrige
    |poprzednia|ostatnia|předchozí|poslední|önceki|son|пред[а-я]*|назад|послед[а-я]+|перв[а-я]+|конец
    |article|post|story|topic|thread|thema|beitrag|sujet|tema|тема|chapter|lesson|step|slide|image|photo|video|product
    |day|week|weekend|month|year|monat|about|details?|info|filters?|options|categories|comments?|replies`;
  const AWAY_UNSPACED = /上一?[页頁篇]|[首尾末][页頁]|下一[篇章]|前[のへペ]|最[初後后]|次の(記事|月|日|週)|이전|마지막/;
  const listed = (/** @type {string} */ words) =>
    new RegExp(`(?<!\\p{L})(${words.replace(/\s*\n\s*/g, "")})(?!\\p{L})`, "u");

  const cache = /** @type {{patterns?: RegExp[]}} */ (meaningOfLabel);
  const text = label.toLowerCase().replace(/\s+/g, " ").trim();
  if (!text || text.length > MAX_LABEL_LENGTH) return undefined;
  if (/^([>›»→⟩〉❯▶►▸＞⇒➔➜⟶]|>>|-+>|»»|››)$/.test(text.replaceAll(" ", ""))) return "arrow";
  if (!/\p{L}/u.test(text)) return /[<‹«←◀◄|]/.test(text) && !/\d/.test(text) ? "away" : undefined;
  cache.patterns ??= [listed(NEXT), new RegExp(MORE.replace(/\s*\n\s*/g, "")), listed(OLDER), listed(AWAY)];
  const [next, more, older, away] = cache.patterns;
  // A longer label is a headline that happens to hold the word.
  const isShort = (text.match(/\p{L}+/gu) ?? []).length <= 4;
  if (isShort && older.test(text) && !more.test(text)) return "older";
  if (away.test(text) || AWAY_UNSPACED.test(text)) return "away";
  if (more.test(text)) return "more";
  return (isShort && next.test(text)) || (text.length <= 12 && NEXT_UNSPACED.test(text)) ? "next" : undefined;
}

/**
 * What the class, id or image of a link or a button says.
 * @type {(names: string) => "next" | "more" | "away" | undefined}
 */
export function meaningOfNames(names) {
  const words = names.replace(/([a-z])([A-Z])/g, "$1-$2").toLowerCase();
  if (/(load|show)[-_]?more/.test(words)) return "more";
  const [isNext, isAway] = [
    /(^|[^a-z])(page?r?)?next(page|link|btn|posts?link)?($|[^a-z])/,
    /(^|[^a-z])(prev|last|first)/,
  ].map((pattern) => pattern.test(words));
  return isNext === isAway ? undefined : isNext ? "next" : "away";
}
