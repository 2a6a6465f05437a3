// A NATS operator with one account and one user, as `nsc` would make them.
import { generateKeyPairSync, sign } from "node:crypto";

const LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";

/** Base32 of the bytes and their CRC-16. */
function spell(bytes) {
  let sum = 0;
  for (const byte of bytes) {
    sum ^= byte << 8;
    for (let bit = 0; bit < 8; bit++) sum = ((sum << 1) ^ (sum & 0x8000 ? 0x1021 : 0)) & 0xffff;
  }
  const bits = [...bytes, sum & 0xff, sum >> 8].map((byte) => byte.toString(2).padStart(8, "0")).join("");
  return bits.replace(/.{1,5}/g, (five) => LETTERS[Number.parseInt(five.padEnd(5, "0"), 2)]);
}

/** `kind` is the letter that its public key starts with. */
function keyPair(kind) {
  const { privateKey } = generateKeyPairSync("ed25519");
  const { x, d } = privateKey.export({ format: "jwk" });
  const [index, raw] = [LETTERS.indexOf(kind), (text) => Buffer.from(text, "base64url")];
  const seed = spell([(LETTERS.indexOf("S") << 3) | (index >> 2), (index & 3) << 6, ...raw(d)]);
  return { privateKey, id: spell([index << 3, ...raw(x)]), seed };
}

function jwt(issuer, subject, nats) {
  const claims = { iat: Math.floor(Date.now() / 1000), iss: issuer.id, sub: subject.id, nats: { ...nats, version: 2 } };
  const parts = [{ typ: "JWT", alg: "ed25519-nkey" }, claims].map((it) => Buffer.from(JSON.stringify(it)));
  const signed = parts.map((it) => it.toString("base64url")).join(".");
  return `${signed}.${sign(null, Buffer.from(signed), issuer.privateKey).toString("base64url")}`;
}

/** Gives the broker's configuration, and the user's `.creds` file. */
export function operator() {
  const [top, system, account, user] = [..."OAAU"].map(keyPair);
  const free = { subs: -1, data: -1, payload: -1 };
  const limits = { ...free, conn: -1, mem_storage: -1, disk_storage: -1, streams: -1, consumer: -1 };
  const accounts = {
    [system.id]: jwt(top, system, { type: "account", limits: free }),
    [account.id]: jwt(top, account, { type: "account", limits }),
  };
  const settings = { operator: jwt(top, top, { type: "operator" }), system_account: system.id, resolver: "MEMORY" };
  const block = (name, text) => `-----BEGIN ${name}-----\n${text}\n------END ${name}------\n`;
  return {
    config: JSON.stringify({ ...settings, resolver_preload: accounts }, null, 2),
    creds: `${block("NATS USER JWT", jwt(account, user, { type: "user", ...free }))}\n${block("USER NKEY SEED", user.seed)}`,
  };
}
