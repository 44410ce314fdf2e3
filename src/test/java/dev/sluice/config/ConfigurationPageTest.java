package dev.sluice.config;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.reflect.Parameter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.springframework.beans.BeanUtils;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.context.properties.bind.DefaultValue;

/** Holds docs/configuration.md against the settings classes. */
class ConfigurationPageTest {
  private static final Pattern ROW =
      Pattern.compile("^\\| `(sluice\\.[^`]+)` \\| (.+?) \\| .+ \\|$", Pattern.MULTILINE);

  @Test
  void thePageHasEverySettingWithItsDefaultAndNoOther() throws IOException {
    var defaults = new TreeMap<String, String>();
    collect(Settings.PREFIX, Settings.class, defaults);
    collect(SecuritySettings.KEYS + ".NAME", SecuritySettings.KeySettings.class, defaults);

    Map<String, String> documented =
        ROW.matcher(Files.readString(Path.of("docs", "configuration.md")))
            .results()
            .collect(Collectors.toMap(row -> row.group(1), row -> row.group(2)));

    assertThat(defaults.keySet()).containsAll(SettingsBinder.names());
    assertThat(documented).containsExactlyInAnyOrderEntriesOf(defaults);
  }

  private static void collect(String prefix, Class<?> section, Map<String, String> defaults) {
    for (Parameter part : BeanUtils.getResolvableConstructor(section).getParameters()) {
      String name = prefix + "." + DataObjectPropertyName.toDashedForm(part.getName());
      if (part.getType().isRecord()) {
        collect(name, part.getType(), defaults);
      } else {
        String value = String.join(",", part.getAnnotation(DefaultValue.class).value());
        defaults.put(name, value.isEmpty() ? "none" : "`" + value + "`");
      }
    }
  }
}
