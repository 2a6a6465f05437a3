// `FormData`, and its encoding as a request body.

export class FormData {
  /** @type {[string, string | File][]} */
  #list = [];

  /**
   * @param {string} name
   * @param {unknown} value
   * @param {string} [filename]
   */
  append(name, value, filename) {
    const isBlob = typeof value === "object" && value instanceof Blob;
    const file = isBlob && new File([value], filename ?? (value instanceof File ? value.name : "blob"), value);
    this.#list.push([String(name), file || String(value)]);
  }

  /**
   * @param {string} name
   * @param {unknown} value
   * @param {string} [filename]
   */
  set(name, value, filename) {
    this.delete(name);
    this.append(name, value, filename);
  }

  /** @param {string} name */
  delete(name) {
    this.#list = this.#list.filter(([other]) => other !== name);
  }

  /** @param {string} name */
  getAll(name) {
    return this.#list.filter(([other]) => other === name).map(([, value]) => value);
  }

  /** @param {string} name */
  get(name) {
    return this.getAll(name)[0] ?? null;
  }

  /** @param {string} name */
  has(name) {
    return this.get(name) !== null;
  }

  entries() {
    return this.#list.values();
  }

  [Symbol.iterator]() {
    return this.entries();
  }
}

/**
 * The form as `multipart/form-data`.
 * @param {FormData} form
 */
export function multipart(form) {
  const boundary = `----tap${Array.from({ length: 3 }, () => Math.random().toString(36).slice(2)).join("")}`;
  /** @param {string} name */
  const quote = (name) => `"${name.replace(/["\r\n]/g, encodeURIComponent)}"`;
  const parts = [...form].flatMap(([name, value]) => {
    const head = `--${boundary}\r\nContent-Disposition: form-data; name=${quote(name)}`;
    if (typeof value === "string") return [`${head}\r\n\r\n${value.replace(/\r\n?|\n/g, "\r\n")}\r\n`];
    const type = value.type || "application/octet-stream";
    return [`${head}; filename=${quote(value.name)}\r\nContent-Type: ${type}\r\n\r\n`, value, "\r\n"];
  });
  return new Blob([...parts, `--${boundary}--\r\n`], { type: `multipart/form-data; boundary=${boundary}` });
}
