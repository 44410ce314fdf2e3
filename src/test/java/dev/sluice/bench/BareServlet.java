package dev.sluice.bench;

import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.regex.Pattern;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.startup.Tomcat;

/** The least that Sluice's Tomcat can do: one servlet that reads the body, and no Spring. */
@SuppressWarnings("serial") // A servlet is never serialized.
public final class BareServlet extends HttpServlet {
  static final Pattern LISTENING = Pattern.compile("The servlet is on port (\\d+)\\R");

  public static void main(String[] args) throws LifecycleException {
    var tomcat = new Tomcat();
    tomcat.setPort(0);
    Connector connector = tomcat.getConnector();
    connector.setProperty("address", "127.0.0.1");
    connector.setProperty("maxKeepAliveRequests", "-1");
    Tomcat.addServlet(tomcat.addContext("", null), "bare", new BareServlet()).addMapping("/");
    tomcat.start();
    System.out.println("The servlet is on port " + connector.getLocalPort());
    tomcat.getServer().await();
  }

  @Override
  protected void doPost(HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    request.getInputStream().readNBytes(request.getContentLength());
  }
}
