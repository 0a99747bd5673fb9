/**
 * The system calls of the polled transport, as their man pages give them for 64-bit Linux.
 *
 * None of their callers reads `errno`, which the runtime may overwrite before JavaScript can look.
 * A read or write that fails is taken to have found no data or no room, and epoll then reports a
 * socket that is really broken.
 *
 * @module
 */

const SYMBOLS = {
  epoll_create1: { parameters: ["i32"], result: "i32" },
  epoll_ctl: { parameters: ["i32", "i32", "i32", "buffer"], result: "i32" },
  epoll_wait: { parameters: ["i32", "buffer", "i32", "i32"], result: "i32" },
  /** Runs on one of Deno's threads. */
  poll: { parameters: ["buffer", "usize", "i32"], result: "i32", nonblocking: true },
  eventfd: { parameters: ["u32", "i32"], result: "i32" },
  eventfd_write: { parameters: ["i32", "u64"], result: "i32" },
  setsockopt: { parameters: ["i32", "i32", "i32", "buffer", "u32"], result: "i32" },
  // These two give an `ssize_t`, whose low half holds any count that Linux returns.
  recvmsg: { parameters: ["i32", "buffer", "i32"], result: "i32" },
  send: { parameters: ["i32", "buffer", "usize", "i32"], result: "i32" },
  shutdown: { parameters: ["i32", "i32"], result: "i32" },
  close: { parameters: ["i32"], result: "i32" },
  clock_gettime: { parameters: ["i32", "buffer"], result: "i32" },
} as const satisfies Deno.ForeignLibraryInterface;

export type Libc = Deno.DynamicLibrary<typeof SYMBOLS>["symbols"];

export const O_CLOEXEC = 0x80000;
export const EPOLL_CTL_ADD = 1;
export const EPOLL_CTL_DEL = 2;
export const EPOLLIN = 1;
export const EPOLLOUT = 4;
export const EPOLLERR = 8;
export const EPOLLHUP = 16;
export const EPOLLRDHUP = 0x2000;
export const EPOLLET = 1 << 31;
export const POLLIN = 1;
export const MSG_DONTWAIT = 0x40;
export const MSG_NOSIGNAL = 0x4000;
export const SHUT_WR = 1;
export const SOL_SOCKET = 1;
export const SO_TIMESTAMPNS = 35;
export const CLOCK_REALTIME = 0;

/** `struct epoll_event` in 32-bit words. It is packed on x86-64 alone. */
export const EVENT_WORDS: number = Deno.build.arch === "x86_64" ? 3 : 4;
/** Which of those words has the caller's data. */
export const EVENT_DATA: number = EVENT_WORDS - 2;

/** Opens the C library, for the caller to close. Throws if there is none, or FFI is not allowed. */
export function openLibc(): Deno.DynamicLibrary<typeof SYMBOLS> {
  return Deno.dlopen("libc.so.6", SYMBOLS);
}
