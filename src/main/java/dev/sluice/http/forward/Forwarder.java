package dev.sluice.http.forward;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Limits;
import dev.sluice.engine.Owner;
import dev.sluice.engine.SluiceException;
import dev.sluice.engine.Workers;
import dev.sluice.http.async.OpenRequests;
import dev.sluice.http.body.WireBody;
import dev.sluice.http.error.Problems;
import dev.sluice.memory.MemoryPool;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;

/**
 * Catches the refusal that names an owner, ahead of the error mapper, and starts a {@link Forward}.
 * A request makes one hop: a replica that got it from another never passes it on.
 */
@Component
@Order(Ordered.HIGHEST_PRECEDENCE)
final class Forwarder implements HandlerExceptionResolver, AutoCloseable {
  /** Marks a request that a replica has passed on, with its advertised URL. */
  static final String FORWARDED = "Sluice-Forwarded";

  /**
   * Marks the refusal of such a request by a replica that is not the owner either. It has {@link
   * Peers#idOf} the owner that this replica knows.
   */
  static final String NOT_OWNER = "Sluice-Not-Owner";

  private static final String ROUNDS = Forwarder.class.getName() + ".rounds";

  /** How often one request may find the owner to be another than it thought. */
  private static final int MAX_ROUNDS = 3;

  /** What a forward is taken to cost beside its body: two connections, and their buffers. */
  private static final int FIXED_COST_BYTES = 32 * 1024;

  private static final int POOL_DIVISOR = 2;
  private static final int THREADS = 32;

  final Peers peers;
  final PeerMonitor monitor;
  final TraceHeaders traceHeaders;
  final RelayedResponses relayed;
  final OpenRequests openRequests;

  /** For finding and replacing an owner, which waits for DNS or for Kafka. */
  final Workers workers;

  private final Problems problems;

  /** How long a peer that runs may take over its answer. */
  final Duration longestWait;

  /** The bytes that forwards may hold. */
  final MemoryPool.Share room;

  Forwarder(
      Peers peers,
      OpenRequests openRequests,
      Problems problems,
      Limits limits,
      MemoryPool heap,
      PeerMonitor monitor,
      TraceHeaders traceHeaders,
      RelayedResponses relayed) {
    this.relayed = relayed;
    this.peers = peers;
    workers = new Workers("takeover", THREADS, limits.engineTimeout());
    this.openRequests = openRequests;
    this.problems = problems;
    this.monitor = monitor;
    this.traceHeaders = traceHeaders;
    room = heap.share(POOL_DIVISOR);
    longestWait = Duration.ofMillis(limits.waitMs()).plusMinutes(1);
  }

  @Override
  public @Nullable ModelAndView resolveException(
      HttpServletRequest request,
      HttpServletResponse response,
      @Nullable Object handler,
      Exception failure) {
    Owner owner = failure instanceof SluiceException refusal ? refusal.owner() : null;
    if (owner == null) {
      return null;
    }
    int rounds = request.getAttribute(ROUNDS) instanceof Integer earlier ? earlier : 0;
    request.setAttribute(ROUNDS, rounds + 1);
    boolean forwarded = request.getHeader(FORWARDED) != null;
    if (forwarded && rounds > 0) {
      response.setHeader(NOT_OWNER, peers.idOf(owner.url()));
      return null;
    }
    if (rounds >= MAX_ROUNDS) {
      return null;
    }
    WireBody body = Objects.requireNonNullElse(WireBody.of(request), WireBody.EMPTY);
    // The client makes a copy of the body.
    int cost = (int) Math.min(Integer.MAX_VALUE, FIXED_COST_BYTES + 2L * body.bytes().length);
    if (room.tryTake(cost)) {
      new Forward(this, request, owner, body, cost, forwarded).open();
    } else {
      problems.write(
          request,
          response,
          ErrorCode.OVERLOADED.because(
              "Too many requests are waiting for other replicas. Try again shortly."));
    }
    return new ModelAndView();
  }

  @Override
  public void close() {
    workers.close();
  }
}
