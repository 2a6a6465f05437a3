// The download helpers that write no file.

/** @param {{name: string, value: string}[]} cookies */
export const formatCookieHeader = (cookies) => cookies.map((cookie) => `${cookie.name}=${cookie.value}`).join("; ");

/** @param {string} name */
export const sanitizeFilename = (name, maxLength = 200) =>
  (name.match(/[^\\/:*?"<>|\s_\p{Cc}]+/gu) ?? []).join("_").slice(0, maxLength);
