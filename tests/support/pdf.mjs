// Writes small PDFs.
import { deflateSync } from "node:zlib";

const stream = (content) => {
  const packed = deflateSync(content).toString("latin1");
  return `<< /Length ${packed.length} /Filter /FlateDecode >>\nstream\n${packed}\nendstream`;
};

/** The drawing commands for these lines of text. */
export const textPage = (...lines) => `BT /F 12 Tf 14 TL 72 700 Td ${lines.map((it) => `(${it}) Tj T*`).join(" ")} ET`;
/** A page that draws, and has no text. */
export const PICTURE_PAGE = "0 0 100 100 re f";

/** A PDF with these pages' commands. A locked one has a password that nobody knows. */
export function pdf(pages, { title = "", isLocked = false } = {}) {
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    `<< /Type /Pages /Count ${pages.length} /Kids [${pages.map((_, n) => `${6 + 2 * n} 0 R`).join(" ")}] >>`,
    "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
    `<< /Title (${title}) >>`,
    `<< /Filter /Standard /V 2 /R 3 /Length 128 /P -4 /O <${"ab".repeat(32)}> /U <${"cd".repeat(32)}> >>`,
    ...pages.flatMap((content, n) => [
      `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources << /Font << /F 3 0 R >> >> /Contents ${7 + 2 * n} 0 R >>`,
      stream(Buffer.from(content, "latin1")),
    ]),
  ];
  let [body, table] = ["%PDF-1.4\n", `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`];
  for (const [n, object] of objects.entries()) {
    table += `${String(body.length).padStart(10, "0")} 00000 n \n`;
    body += `${n + 1} 0 obj\n${object}\nendobj\n`;
  }
  const lock = isLocked ? "/Encrypt 5 0 R /ID [<00> <00>]" : "";
  const trailer = `trailer\n<< /Size ${objects.length + 1} /Root 1 0 R /Info 4 0 R ${lock} >>`;
  return Buffer.from(`${body}${table}${trailer}\nstartxref\n${body.length}\n%%EOF\n`, "latin1");
}
