package dev.sluice;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Holds the package table of docs/architecture.md. */
class ArchitectureTest {
  private static final JavaClasses SOURCE =
      new ClassFileImporter()
          .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
          .importPackages("dev.sluice");

  @ParameterizedTest(name = "{0} may import only: {1}")
  @CsvSource({
    "engine, ''",
    "record, engine",
    "disk, ''",
    "memory, engine",
    "log, memory engine record disk",
    "journal, disk",
    "store, memory engine",
    "group, memory engine",
    "coordinator, memory engine store group",
    "embedded, memory engine record disk log journal store group coordinator",
    "kafka, memory engine record store group coordinator",
    "migration, memory engine record store embedded kafka",
    "http, memory engine record security",
    "security, engine",
    "ops, memory engine security"
  })
  void aPackageImportsOnlyWhatTheTableAllows(String name, String allowed) {
    noClasses()
        .that()
        .resideInAnyPackage(packages(name))
        .should()
        .dependOnClassesThat(
            resideInAPackage("dev.sluice..")
                .and(not(resideInAnyPackage(packages(name + " " + allowed)))))
        .allowEmptyShould(true)
        .check(SOURCE);
  }

  @Test
  void everyPackageIsInTheTable() {
    classes()
        .that()
        .resideOutsideOfPackage("dev.sluice")
        .should()
        .resideInAnyPackage(
            packages(
                "engine memory record disk log journal store group coordinator embedded kafka migration http security ops cli"))
        .check(SOURCE);
  }

  @Test
  void springStaysAtTheEdge() {
    noClasses()
        .that()
        .resideOutsideOfPackages(packages("http security ops"))
        .and()
        .resideOutsideOfPackage("dev.sluice")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("org.springframework..", "jakarta..")
        .check(SOURCE);
  }

  private static String[] packages(String names) {
    return Stream.of(names.strip().split(" ", -1))
        .map(name -> "dev.sluice." + name + "..")
        .toArray(String[]::new);
  }
}
