package dev.sluice.config;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringWriter;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.yaml.snakeyaml.reader.UnicodeReader;

/**
 * Reads a secret as an editor or a shell saves it: perhaps in UTF-16, or with a byte order mark.
 */
final class SecretFile {
  private static final int MAX_BYTES = 16 * 1024;

  private SecretFile() {}

  /**
   * No message repeats the path, since a secret may have been put in {@code secret-file} by
   * mistake.
   */
  static String read(String setting, String path) {
    try (InputStream file = Files.newInputStream(Path.of(path))) {
      byte[] bytes = file.readNBytes(MAX_BYTES + 1);
      if (bytes.length > MAX_BYTES) {
        throw refusal(setting, "is too large. It must hold the secret and nothing else.");
      }
      var text = new StringWriter();
      new UnicodeReader(new ByteArrayInputStream(bytes)).transferTo(text);
      if (text.toString().indexOf('\0') >= 0) {
        throw new CharacterCodingException();
      }
      return text.toString();
    } catch (NoSuchFileException | InvalidPathException e) {
      throw refusal(setting, "does not exist. Check the path.");
    } catch (AccessDeniedException e) {
      throw refusal(setting, "this user may not read. Check its owner and mode.");
    } catch (CharacterCodingException e) {
      throw refusal(setting, "is not text in UTF-8, or in UTF-16 with a mark. Save it as UTF-8.");
    } catch (IOException e) {
      throw refusal(setting, "cannot be read. Check that it is not a directory.");
    }
  }

  private static BadSettingException refusal(String setting, String fault) {
    return new BadSettingException(setting + " names a file that " + fault);
  }
}
