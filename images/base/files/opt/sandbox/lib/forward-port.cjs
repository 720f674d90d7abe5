// Usage: forward-port.cjs FROM TO. Passes connections from one loopback port to another.
const net = require("node:net");

const [from, to] = process.argv.slice(2).map(Number);

net
  .createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
    const server = net.connect({ host: "127.0.0.1", port: to, allowHalfOpen: true, noDelay: true });
    client.on("error", () => server.destroy());
    server.on("error", () => client.destroy());
    client.pipe(server).pipe(client);
  })
  .listen(from, "127.0.0.1");
