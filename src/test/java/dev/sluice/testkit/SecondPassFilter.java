package dev.sluice.testkit;

import static org.junit.platform.commons.support.AnnotationSupport.isAnnotated;

import java.lang.annotation.Annotation;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.PostDiscoveryFilter;

/**
 * Picks the tests of the build's second pass, which has the jar and a broker: every {@code *IT},
 * whatever is marked {@link OnKafka}, and the package {@code behaviour}. Maven's patterns cannot
 * express that, since they see no annotations.
 */
public final class SecondPassFilter implements PostDiscoveryFilter {
  private static final boolean ACTIVE = Boolean.getBoolean("test.second-pass");

  @Override
  public FilterResult apply(TestDescriptor test) {
    if (!ACTIVE || !(test.getSource().orElse(null) instanceof MethodSource method)) {
      return FilterResult.included(null);
    }
    Class<?> topLevel = method.getJavaClass().getNestHost();
    return FilterResult.includedIf(
        topLevel.getName().endsWith("IT")
            || has(method, OnKafka.class)
            || (topLevel.getPackageName().equals("dev.sluice.behaviour")
                && !has(method, OnEmbedded.class)));
  }

  private static boolean has(MethodSource test, Class<? extends Annotation> mark) {
    return isAnnotated(test.getJavaMethod(), mark)
        || isAnnotated(test.getJavaClass().getNestHost(), mark);
  }
}
