// The categories that Bilibili ranks. Its API still answers a former id, with a ranking that no longer changes.
import { failure } from "../common/tap.js";

/** @type {[name: string, chinese: string, id: number, formerId: number][]} */
const CATEGORIES = [
  ["all", "全部", 0, 0],
  ["animals", "动物", 1024, 217],
  ["animation", "动画", 1005, 1],
  ["cars", "汽车", 1013, 223],
  ["dance", "舞蹈", 1004, 129],
  ["entertainment", "娱乐", 1002, 5],
  ["fashion", "时尚美妆", 1014, 155],
  ["film", "影视", 1001, 181],
  ["food", "美食", 1020, 211],
  ["games", "游戏", 1008, 4],
  ["kichiku", "鬼畜", 1007, 119],
  ["knowledge", "知识", 1010, 36],
  ["music", "音乐", 1003, 3],
  ["sports", "体育运动", 1018, 234],
  ["tech", "科技数码", 1012, 188],
];
const FIRST_CURRENT_ID = 1001;

export const NAMES = CATEGORIES.map(([name]) => name).join(", ");

/**
 * The current id of a category that is given by its name, its id or its former id.
 * @param {string} category
 */
export function categoryId(category) {
  const word = category.trim().toLowerCase();
  const known = CATEGORIES.find((spellings) => spellings.map(String).includes(word));
  if (known) return known[2];
  if (/^\d+$/.test(word) && Number(word) >= FIRST_CURRENT_ID) return Number(word);
  throw failure("usage", `Bilibili has no current ranking for the category "${category}"`, `give one of ${NAMES}`);
}
