// The words that may follow a number: multipliers such as "k", and units that convert into each other.

/**
 * `size` is in the smallest common unit of the dimension.
 * @typedef {{name: string, dimension: string, size: number}} Unit
 */

/** Multipliers, by their power of ten. */
const MULTIPLIERS = {
  3: "k K thousand Tsd тыс 千 천",
  4: "万 萬 만",
  5: "lakh lakhs lac",
  6: "M MM mn mln million millions Mio млн 百万",
  7: "crore crores 千万",
  8: "亿 億 억",
  9: "G bn billion billions Mrd млрд",
  12: "T tn trillion 万亿",
};

const DAY = 86_400;
const YEAR = 365.25 * DAY;

/**
 * A metric unit with each of these prefixes.
 * @param {string} symbol
 * @param {string} prefixes
 * @returns {Record<string, number>}
 */
function metric(symbol, prefixes) {
  /** @type {Record<string, number>} */
  const sizes = { m: 1e-3, k: 1e3, M: 1e6, G: 1e9, T: 1e12 };
  return Object.fromEntries([[symbol, 1], ...[...prefixes].map((prefix) => [prefix + symbol, sizes[prefix]])]);
}

/** For each dimension, the spellings of a unit and its size. @type {Record<string, Record<string, number>>} */
const DIMENSIONS = {
  data: {
    "byte bytes": 1,
    "kB KB Ko": 1e3,
    "MB Mo": 1e6,
    "GB Go": 1e9,
    TB: 1e12,
    PB: 1e15,
    KiB: 2 ** 10,
    MiB: 2 ** 20,
    GiB: 2 ** 30,
    TiB: 2 ** 40,
  },
  time: {
    ns: 1e-9,
    "µs μs us": 1e-6,
    "ms millisecond milliseconds": 1e-3,
    "s sec secs second seconds 秒": 1,
    "min mins minute minutes 分钟": 60,
    "h hr hrs hour hours 小时": 3600,
    "d day days 天": DAY,
    "wk wks week weeks 周": 7 * DAY,
    "mo mos month months 个月": YEAR / 12,
    "y yr yrs year years": YEAR,
  },
  length: {
    nm: 1e-9,
    mm: 1e-3,
    cm: 0.01,
    "metre metres meter meters": 1,
    km: 1000,
    "in inch inches": 0.0254,
    "ft foot feet": 0.3048,
    "yd yard yards": 0.9144,
    "mi mile miles": 1609.344,
  },
  mass: {
    mg: 1e-3,
    "g gram grams": 1,
    kg: 1000,
    "t tonne tonnes": 1e6,
    "oz ounce ounces": 28.349523125,
    "lb lbs": 453.59237,
  },
  volume: { ml: 1e-3, cl: 0.01, "l L litre litres liter liters": 1 },
  power: metric("W", "mkMG"),
  energy: metric("Wh", "kMG"),
  charge: metric("Ah", "m"),
  frequency: metric("Hz", "kMG"),
  bitrate: metric("bps", "kMGT"),
  percent: { "% percent": 1 },
};

/** What a word can mean: a power of ten, or a unit. @typedef {number | Unit} Meaning */

/** @type {Map<string, Meaning[]>} */
const MEANINGS = new Map();
for (const [power, words] of Object.entries(MULTIPLIERS)) {
  for (const word of words.split(" ")) MEANINGS.set(word, [Number(power)]);
}
for (const [dimension, units] of Object.entries(DIMENSIONS)) {
  for (const [words, size] of Object.entries(units)) {
    const [name] = words.split(" ");
    for (const word of words.split(" ")) MEANINGS.set(word, [{ name, dimension, size }]);
  }
}

/** Words in lower case, but for single letters and those that differ only by case, as "mW" and "MW". */
const FOLDED = new Map();
for (const [word, meanings] of MEANINGS) {
  const folded = word.toLowerCase();
  if (word.length > 1) FOLDED.set(folded, FOLDED.has(folded) && folded !== "kb" ? [] : meanings);
}

const meaningOf = (/** @type {string} */ word) => MEANINGS.get(word) ?? [];
MEANINGS.set("m", [6, ...meaningOf("metre"), ...meaningOf("min")]);
MEANINGS.set("B", [9, ...meaningOf("byte")]);
MEANINGS.set("b", meaningOf("B"));
MEANINGS.set("w", [4, ...meaningOf("week"), ...meaningOf("W")]);

/**
 * All that a word can mean after a number: "m" is a million, a metre or a minute.
 * @param {string} word
 * @returns {Meaning[]}
 */
export function meaningsOf(word) {
  return MEANINGS.get(word) ?? FOLDED.get(word.toLowerCase()) ?? [];
}

const UNSPACED = [...MEANINGS.keys()].filter((word) => /^[\u3400-\ud7af]/.test(word));

/** The word that a text starts with. Chinese and Korean put no space after theirs. */
export const FIRST_WORD = new RegExp(
  String.raw`^(?:${UNSPACED.sort((a, b) => b.length - a.length).join("|")}|%|[\p{L}²³]+)`,
  "u",
);
