import { subscribe } from "node:diagnostics_channel";

/**
 * Half of nodegit's loading time goes on parsing the system's certificates, which mfc never needs, since git does all
 * the networking. So OpenSSL's `SSL_CERT_FILE` names an empty file during the load. The load is synchronous, so no
 * child process sees that value. The library cannot do this itself: an application that imports it may use nodegit too.
 */
export function skipNodegitCertificates(): void {
  const original = process.env["SSL_CERT_FILE"];
  subscribe("mfc:nodegit-load", (step) => {
    const value = step === "start" ? "/dev/null" : original;
    if (value === undefined) delete process.env["SSL_CERT_FILE"];
    else process.env["SSL_CERT_FILE"] = value;
  });
}
