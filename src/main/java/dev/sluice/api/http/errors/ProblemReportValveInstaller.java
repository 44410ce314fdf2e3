package dev.sluice.api.http.errors;

import org.apache.catalina.Valve;
import org.apache.catalina.core.StandardHost;
import org.apache.catalina.valves.ErrorReportValve;
import org.springframework.boot.tomcat.ConfigurableTomcatWebServerFactory;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.stereotype.Component;

/**
 * Swaps Tomcat's error page for {@link ProblemReportValve}. Unordered, so it runs after Spring
 * Boot's.
 */
@Component
final class ProblemReportValveInstaller
    implements WebServerFactoryCustomizer<ConfigurableTomcatWebServerFactory> {
  private final ErrorResponder problems;

  ProblemReportValveInstaller(ErrorResponder problems) {
    this.problems = problems;
  }

  @Override
  public void customize(ConfigurableTomcatWebServerFactory factory) {
    factory.addContextCustomizers(context -> install((StandardHost) context.getParent()));
  }

  private void install(StandardHost host) {
    for (Valve valve : host.getPipeline().getValves()) {
      if (valve instanceof ErrorReportValve) {
        host.getPipeline().removeValve(valve);
      }
    }
    host.getPipeline().addValve(new ProblemReportValve(problems));
    // A host adds a valve of this class when it starts, unless it already has one.
    host.setErrorReportValveClass(ProblemReportValve.class.getName());
  }
}
