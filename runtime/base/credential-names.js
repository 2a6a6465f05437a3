// The one table of what a credential is called. `src/credentials.rs` reads it too, so each pattern stays a
// literal with no flags, in the syntax that both languages share. A name is tested as lower-case words joined by `_`.

/** A credential, whatever its value. */
export const CERTAIN =
  /(token|secret|passw(or)?d|passphrase|signature|authorization|(api|access|private|secret|subscription)_?key|sess(ion)?_?(id|key))$|(^|_)(pwd|jwt|bearer|auth|credentials?|sig|sid)$|[cx]srf/;
/** These are plain words too, as in a morning session. */
export const LIKELY = /(^|_)(sign|nonce)$|sess(ion)?$/;
/** A query parameter that is a credential if its value is opaque. */
export const KEY = /^(key|code|app_?(id|key))$/;
/** As that, in an address that the user has given. A plain value that is kept as a secret there does no harm. */
export const USERS_KEY = /key$|^(app|application|api|client)_?id$/;
/** A header or a cookie is one with any of these in its name. `author` is none. */
export const IN_HEADER = /auth([^o]|o[^r]|oriz|$)|cookie|token|secret|sess|api_?key|sid(_|$)/;
/** None, though named as one: it marks a place in a list, or names a thing. */
export const HARMLESS = /(page|next|cursor|continuation|pagination|url|sort|search)_?(token|key)$/;
