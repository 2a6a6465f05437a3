// Patterns for the names of credentials. `src/credentials.rs` reads this file too, so each pattern must stay a literal
// with no flags, in the syntax that both languages share. Names are converted to snake_case before they are tested.

/** Names that always mean a credential, whatever the value. */
export const CERTAIN =
  /(token|secret|passw(or)?d|passphrase|signature|authorization|(api|access|private|secret|subscription)_?key|sess(ion)?_?(id|key))$|(^|_)(pwd|jwt|bearer|auth|credentials?|sig|sid)$|[cx]srf/;
/** Names that often mean a credential, but are also ordinary words, as in a morning session. */
export const LIKELY = /(^|_)(sign|nonce)$|sess(ion)?$/;
/** A query parameter that is a credential if its value is opaque. */
export const KEY = /^(key|code|app_?(id|key))$/;
/** A looser `KEY`, for a URL that the user has given, where treating a plain value as a secret does no harm. */
export const KEY_IN_USER_URL = /key$|^(app|application|api|client)_?id$/;
/** A header or cookie is a credential if its name contains any of these. `author` does not match. */
export const IN_HEADER = /auth([^o]|o[^r]|oriz|$)|cookie|token|secret|sess|api_?key|sid(_|$)/;
/** Exceptions: names that look like credentials, but are pagination cursors or identifiers. */
export const HARMLESS = /(page|next|cursor|continuation|pagination|url|sort|search)_?(token|key)$/;
