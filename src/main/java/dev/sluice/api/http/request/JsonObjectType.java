package dev.sluice.api.http.request;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;

/**
 * The fields of a record that stands for a JSON object. A field is required unless its component is
 * {@code @Nullable}, so the binder, the OpenAPI document and the null checker cannot disagree.
 */
public final class JsonObjectType {
  private static final ClassValue<JsonObjectType> SHAPES =
      new ClassValue<>() {
        @Override
        protected JsonObjectType computeValue(Class<?> type) {
          return new JsonObjectType(type);
        }
      };

  private final List<JsonField> fields;
  private final List<String> names;
  private final MisspellingMatcher misspellings;
  private final Constructor<?> constructor;

  /** One component of the record. */
  public record JsonField(String name, Type type, boolean required, Method accessor) {}

  private JsonObjectType(Class<?> type) {
    fields = Stream.of(type.getRecordComponents()).map(JsonObjectType::field).toList();
    names = fields.stream().map(JsonField::name).toList();
    misspellings = new MisspellingMatcher(names);
    constructor = BeanUtils.getResolvableConstructor(type);
  }

  public static JsonObjectType of(Class<?> type) {
    return SHAPES.get(type);
  }

  public List<JsonField> fields() {
    return fields;
  }

  List<String> names() {
    return names;
  }

  /** The index of the field that an unknown name is a misspelling of, or -1. */
  int indexMeantBy(String unknown) {
    return misspellings.indexMeantBy(unknown);
  }

  Object create(@Nullable Object[] values) {
    return BeanUtils.instantiateClass(constructor, values);
  }

  private static JsonField field(RecordComponent component) {
    boolean nullable = component.getAnnotatedType().isAnnotationPresent(Nullable.class);
    JsonProperty renamed = component.getAccessor().getAnnotation(JsonProperty.class);
    return new JsonField(
        renamed == null ? component.getName() : renamed.value(),
        component.getGenericType(),
        !nullable,
        component.getAccessor());
  }
}
