<!-- For servers that run inside a test's JVM. The levels are those of application.yml. -->
<configuration>
  <contextListener class="ch.qos.logback.classic.jul.LevelChangePropagator"/>
  <appender name="out" class="ch.qos.logback.core.ConsoleAppender">
    <encoder>
      <pattern>%d{HH:mm:ss.SSS} %5level [%thread] %logger{40} : %msg%n</pattern>
    </encoder>
  </appender>
  <logger name="dev.sluice" level="INFO"/>
  <logger name="org.apache.kafka" level="ERROR"/>
  <logger name="org.springframework.web.servlet.PageNotFound" level="ERROR"/>
  <logger name="org.springframework.boot.web.server.servlet.context" level="ERROR"/>
  <root level="WARN">
    <appender-ref ref="out"/>
  </root>
</configuration>
