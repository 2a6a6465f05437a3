// A display of a test's own, for a window that a person would use.
export async function withDisplay(box) {
  const { match } = await box.startService(["Xvfb", "-displayfd", "1", "-nolisten", "tcp"], /^(\d+)\n/m);
  return { env: { DISPLAY: `:${match[1]}` } };
}
