import { Agent, type Dispatcher, EnvHttpProxyAgent } from "undici";

const LOOPBACK = /^(localhost|.+\.localhost|127(\.\d+){3}|\[::1\])$/;

/** The way to a server, given the usual proxy variables, which Node's own `fetch` ignores. The caller destroys it. */
export function openRouteTo({ hostname, protocol }: URL): Dispatcher {
  const proxy = protocol === "https:" ? (readProxy("HTTPS_PROXY") ?? readProxy("HTTP_PROXY")) : readProxy("HTTP_PROXY");
  // A proxy would take a loopback address for its own.
  if (!proxy || LOOPBACK.test(hostname)) return new Agent();
  // Proxies commonly allow a tunnel only to port 443. NO_PROXY is read by the agent.
  return new EnvHttpProxyAgent({ httpProxy: proxy, httpsProxy: proxy, proxyTunnel: false });
}

function readProxy(name: string): string | undefined {
  const value = process.env[name.toLowerCase()] || process.env[name];
  // curl and git take a bare host and port too.
  const url = value && !value.includes("://") ? `http://${value}` : value;
  // The value may hold a password, so it is not quoted.
  if (url && !URL.canParse(url)) throw new Error(`${name} is not a URL. Set it like http://proxy.example.com:3128`);
  return url || undefined;
}
