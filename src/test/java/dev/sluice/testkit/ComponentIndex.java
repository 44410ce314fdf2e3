package dev.sluice.testkit;

import dev.sluice.Sluice;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.springframework.context.index.CandidateComponentsIndex;
import org.springframework.context.index.CandidateComponentsIndexLoader;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.core.type.classreading.MetadataReaderFactory;
import org.springframework.core.type.classreading.SimpleMetadataReaderFactory;
import org.springframework.stereotype.Component;

/**
 * Finds Spring's components once for this JVM, so that no start reads every class file again. It is
 * read-only once installed: each start would add to it without a lock, while others read it.
 */
final class ComponentIndex extends CandidateComponentsIndex {
  private ComponentIndex() {}

  static void install() {
    var index = new ComponentIndex();
    index.scan();
    CandidateComponentsIndexLoader.addIndex(Sluice.class.getClassLoader(), index);
  }

  @Override
  public void registerScan(String... basePackages) {}

  @Override
  public void registerCandidateType(String type, String... stereotypes) {}

  private void scan() {
    super.registerScan(Sluice.class.getPackageName());
    MetadataReaderFactory readers = new SimpleMetadataReaderFactory();
    try {
      for (Resource file :
          new PathMatchingResourcePatternResolver()
              .getResources("classpath*:dev/sluice/**/*.class")) {
        AnnotationMetadata type = readers.getMetadataReader(file).getAnnotationMetadata();
        if (type.isAnnotated(Component.class.getName())) {
          super.registerCandidateType(type.getClassName(), Component.class.getName());
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
