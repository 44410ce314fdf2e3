package dev.sluice.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.List;
import org.apache.commons.io.input.BOMInputStream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.env.PropertiesPropertySourceLoader;
import org.springframework.boot.env.PropertySourceLoader;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.core.env.PropertySource;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.Resource;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.reader.ReaderException;

/** Spring's loaders of settings files, with failures that name the file and what is wrong in it. */
@Order(Ordered.HIGHEST_PRECEDENCE)
final class SettingsFileLoader implements PropertySourceLoader {
  private static final String NOT_UTF_8 = "is not UTF-8 text. Save it as UTF-8.";

  /** Messages that quote a value which starts with * or !. It may be a secret, so it is cut off. */
  private static final String QUOTES_A_VALUE =
      "(undefined alias|for the tag|tag handle|not allowed):? .*";

  @Override
  public String[] getFileExtensions() {
    return new String[] {"properties", "yml", "yaml"};
  }

  @Override
  public List<PropertySource<?>> load(String name, Resource file) throws IOException {
    if (String.valueOf(file.getFilename()).endsWith(".properties")) {
      return loadProperties(name, file);
    }
    try {
      return new YamlPropertySourceLoader().load(name, file);
    } catch (YAMLException e) {
      throw new BadSettingException(subject(file) + fault(e), e);
    }
  }

  /**
   * Spring's loader would read ISO 8859-1, and take a byte order mark for part of the first name.
   */
  private static List<PropertySource<?>> loadProperties(String name, Resource file)
      throws IOException {
    try (var in = BOMInputStream.builder().setInputStream(file.getInputStream()).get()) {
      String text = UTF_8.newDecoder().decode(ByteBuffer.wrap(in.readAllBytes())).toString();
      if (text.contains("\0")) { // Its names would match no setting, and all be ignored.
        throw new CharacterCodingException();
      }
      var withoutMark =
          new ByteArrayResource(text.getBytes(UTF_8)) {
            @Override
            public @Nullable String getFilename() {
              return file.getFilename();
            }
          };
      return new PropertiesPropertySourceLoader().load(name, withoutMark, UTF_8);
    } catch (CharacterCodingException e) {
      throw new BadSettingException(subject(file) + NOT_UTF_8, e);
    } catch (IllegalStateException e) {
      throw new BadSettingException(
          subject(file) + "has a malformed escape. Write each backslash twice.", e);
    }
  }

  private static String subject(Resource file) throws IOException {
    return "The settings file " + (file.isFile() ? file.getFile() : file.getDescription()) + " ";
  }

  private static String fault(YAMLException failure) {
    if (failure instanceof MarkedYAMLException marked && marked.getProblemMark() != null) {
      return "is not valid YAML at line %s, column %s: %s."
          .formatted(
              marked.getProblemMark().getLine() + 1,
              marked.getProblemMark().getColumn() + 1,
              marked.getProblem().replaceFirst(QUOTES_A_VALUE, "$1. Put the value in quotes"));
    }
    if (failure instanceof ReaderException unreadable && unreadable.getCodePoint() != 0) {
      return "holds the control character U+%04X. Remove it.".formatted(unreadable.getCodePoint());
    }
    if (failure instanceof ReaderException
        || failure.getCause() instanceof CharacterCodingException) {
      return NOT_UTF_8;
    }
    return "is not valid YAML: " + failure.getMessage();
  }
}
