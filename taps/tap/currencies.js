// How currencies are written. Amounts in different currencies are never compared.

const CODES = `AED AFN ALL AMD AOA ARS AUD AZN BAM BDT BGN BHD BOB BRL BTC BWP BYN CAD CDF CHF CLP CNY COP CRC CUP CZK
  DKK DOP DZD EGP ETB ETH EUR FJD GBP GEL GHS GTQ HKD HNL HRK HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR KRW
  KWD KZT LAK LBP LKR LYD MAD MDL MKD MMK MNT MOP MUR MXN MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PHP PKR PLN PYG
  QAR RON RSD RUB RWF SAR SEK SGD SYP THB TND TRY TTD TWD TZS UAH UGX USD USDC USDT UYU UZS VES VND XAF XOF ZAR ZMW`;

/**
 * Each line holds the spellings of one currency. A symbol that several countries use, such as `kr` or `¥`, counts as a
 * currency of its own.
 */
const SPELLINGS = [
  "$ USD dollar dollars",
  "€ EUR euro euros Euro",
  "£ GBP",
  "₹ INR",
  "₽ RUB руб р",
  "₴ UAH грн",
  "₩ KRW 원",
  "₺ TRY TL",
  "₪ ILS",
  "₫ VND đ",
  "฿ THB",
  "R$ BRL",
  "CA$ C$ CAD",
  "AU$ A$ AUD",
  "CNY RMB 元",
  "JPY 円",
  "CHF Fr",
  "PLN zł",
  "CZK Kč",
  "HUF Ft",
  "RON lei",
  "IDR Rp",
  "MYR RM",
  "ZAR R",
  "kr Kr",
  "Rs ₨",
].map((line) => line.split(" "));

const NAMES = new Map([
  ...CODES.split(/\s+/).map((code) => /** @type {const} */ ([code, code])),
  ...SPELLINGS.flatMap((all) => all.map((spelling) => /** @type {const} */ ([spelling, all[0]]))),
]);

const WORDS = [...NAMES.keys()].filter((name) => /^\p{L}+$/u.test(name)).join("|");

/** The source of a pattern for a currency's sign, code or name. It needs the `u` flag. */
export const CURRENCY = String.raw`(?:(?:[A-Z]{1,2} ?)?\p{Sc}|(?:${WORDS})(?![\p{L}\p{Sc}])\.?)`;

/**
 * One name for all the spellings of a currency.
 * @param {string} written A match of `CURRENCY`.
 */
export function currencyName(written) {
  const spelling = written.replace(/[ .]/g, "");
  return NAMES.get(spelling) ?? spelling;
}
