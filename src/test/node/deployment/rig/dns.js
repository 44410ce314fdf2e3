import { createSocket } from "node:dgram";
import { once } from "node:events";

const HEADER_BYTES = 12;
const TYPE_A = 1;

/** Stands in for Docker's name server until the test ends. Each host is an address and a name. */
export async function serveNames(test, hosts) {
  const socket = createSocket("udp4").bind(53, "127.0.0.11");
  test.after(() => socket.close());
  socket.on("message", (query, from) => {
    const nameEnd = query.indexOf(0, HEADER_BYTES);
    const name = query.toString("ascii", HEADER_BYTES + 1, nameEnd);
    const known = query.readUInt16BE(nameEnd + 1) === TYPE_A && hosts.find((h) => h[1] === name);
    const header = [query[0], query[1], 0x81, 0x80, 0, 1, 0, known ? 1 : 0, 0, 0, 0, 0];
    const question = query.subarray(HEADER_BYTES, nameEnd + 5);
    // The question's name, its type and class, 60 s to live, and four bytes of address.
    const record = [0xc0, HEADER_BYTES, 0, TYPE_A, 0, 1, 0, 0, 0, 60, 0, 4];
    const answer = known ? [...record, ...known[0].split(".").map(Number)] : [];
    socket.send(Buffer.from([...header, ...question, ...answer]), from.port, from.address);
  });
  await once(socket, "listening");
}
