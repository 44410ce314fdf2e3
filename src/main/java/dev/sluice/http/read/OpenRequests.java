package dev.sluice.http.read;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.stereotype.Component;

/** Ends the waiting requests and the streams at shutdown, before Tomcat starts to wait for them. */
@Component
public final class OpenRequests implements ApplicationListener<ContextClosedEvent> {
  private final ApplicationContext context;
  private final Container container;
  private final Set<OpenRequest> open = ConcurrentHashMap.newKeySet();
  private volatile boolean closing;

  OpenRequests(ApplicationContext context, Container container) {
    this.context = context;
    this.container = container;
  }

  public void add(OpenRequest request) {
    request.listen();
    open.add(request);
    if (closing) {
      request.shutDown();
    }
  }

  public void remove(OpenRequest request) {
    open.remove(request);
  }

  @Override
  public void onApplicationEvent(ContextClosedEvent event) {
    if (event.getApplicationContext().equals(context)) {
      closing = true;
      // Not on this thread: one that is sending its answer to a slow client holds its lock.
      open.forEach(request -> container.execute(request::shutDown));
    }
  }
}
