/**
 * Sets `Date` back to the time of a recording, so that ages and date ranges come out as they did.
 * @param {number} shift The milliseconds to add to the real time.
 */
export function shiftClock(shift) {
  const real = Date.now;
  const now = () => real() + shift;
  Date.now = now;
  globalThis.Date = new Proxy(Date, {
    construct: (target, args, derived) => Reflect.construct(target, args.length ? args : [now()], derived),
  });
}
