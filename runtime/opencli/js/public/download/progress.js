// Formats sizes for progress messages.

const UNITS = ["B", "KB", "MB", "GB", "TB"];

/** @param {number} bytes */
export function formatBytes(bytes) {
  const power = Number.isFinite(bytes) ? UNITS.findLastIndex((_, exponent) => bytes >= 1024 ** exponent) : -1;
  return power < 0 ? "0 B" : `${(bytes / 1024 ** power).toFixed(1)} ${UNITS[power]}`;
}
