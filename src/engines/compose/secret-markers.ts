import type { Credential } from "../../egress/policy.js";

// A plan for Compose is made with a marker in place of each credential, which the control container fills in.

export function markerOf(variable: string): string {
  return `<${variable}>`;
}

export function hasMarker({ value }: Credential, variable: string): boolean {
  return (basicText(value) ?? value).includes(markerOf(variable));
}

export function fillMarker(credential: Credential, variable: string, secret: string): string {
  const fill = (text: string) => text.split(markerOf(variable)).join(secret);
  const basic = basicText(credential.value);
  return basic === undefined ? fill(credential.value) : `Basic ${Buffer.from(fill(basic)).toString("base64")}`;
}

function basicText(value: string): string | undefined {
  const [, encoded] = /^Basic ([A-Za-z0-9+/=]+)$/.exec(value) ?? [];
  return encoded === undefined ? undefined : Buffer.from(encoded, "base64").toString();
}
