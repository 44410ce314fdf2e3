package dev.sluice.testkit;

import java.util.Comparator;
import org.junit.jupiter.api.ClassOrderer;
import org.junit.jupiter.api.ClassOrdererContext;

/**
 * Runs the classes that use the shared server last. They are many and short, so they keep every
 * thread busy until the end, where a class that starts its own servers would run on alone.
 */
public final class SharedServerLastOrderer implements ClassOrderer {
  @Override
  public void orderClasses(ClassOrdererContext context) {
    context
        .getClassDescriptors()
        .sort(
            Comparator.comparing(
                each -> SharedServerTestBase.class.isAssignableFrom(each.getTestClass())));
  }
}
