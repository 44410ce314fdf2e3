package dev.sluice.api.http.openapi.generator;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.JavaType;
import dev.sluice.api.http.request.EnumNames;
import dev.sluice.api.http.request.JsonObjectType;
import io.swagger.v3.core.converter.AnnotatedType;
import io.swagger.v3.core.converter.ModelConverter;
import io.swagger.v3.core.converter.ModelConverterContext;
import io.swagger.v3.core.util.Json;
import io.swagger.v3.oas.models.Components;
import io.swagger.v3.oas.models.media.Schema;
import java.lang.reflect.Method;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Objects;
import org.hibernate.validator.constraints.Range;
import org.jspecify.annotations.Nullable;

/**
 * Makes the schema of each of the API's records say what its Java declaration does. A field is
 * required unless it is {@code @Nullable}, and an enum lists its values as they are written.
 */
final class OpenApiSchemaConverter implements ModelConverter {
  @Override
  public @Nullable Schema<?> resolve(
      AnnotatedType type, ModelConverterContext context, Iterator<ModelConverter> chain) {
    Schema<?> resolved = chain.hasNext() ? chain.next().resolve(type, context, chain) : null;
    JavaType javaType = Json.mapper().constructType(type.getType());
    if (resolved != null && javaType.isRecordType()) {
      String ref = resolved.get$ref();
      Schema<?> model =
          ref == null
              ? resolved
              : context
                  .getDefinedModels()
                  .get(ref.substring(Components.COMPONENTS_SCHEMAS_REF.length()));
      if (model != null && model.getProperties() != null) {
        describe(model, javaType.getRawClass());
      }
    }
    return resolved;
  }

  private static void describe(Schema<?> model, Class<?> record) {
    boolean omitsNulls = record.isAnnotationPresent(JsonInclude.class);
    var required = new ArrayList<String>();
    for (JsonObjectType.JsonField field : JsonObjectType.of(record).fields()) {
      Schema<?> property = model.getProperties().get(field.name());
      if (property == null) {
        continue;
      }
      if (field.type() instanceof Class<?> type && type.isEnum()) {
        setChoices(property, type);
      }
      describeLimits(property, field.accessor());
      if (field.required()) {
        required.add(field.name());
      } else if (property.getTypes() != null) {
        // An enum would have to list null as a value, which generators turn into a constant.
        var types = new LinkedHashSet<>(property.getTypes());
        types.remove("null");
        if (!omitsNulls && property.getEnum() == null) {
          types.add("null");
        }
        property.setTypes(types);
      }
    }
    model.setRequired(required.isEmpty() ? null : required);
  }

  /** Swagger ignores {@link Range}, and gives every {@code @Size} a least length. */
  private static void describeLimits(Schema<?> property, Method accessor) {
    Range range = accessor.getAnnotation(Range.class);
    if (range != null) {
      property.minimum(BigDecimal.valueOf(range.min())).maximum(BigDecimal.valueOf(range.max()));
    }
    if (Objects.equals(property.getMinLength(), 0)) {
      property.setMinLength(null);
    }
  }

  @SuppressWarnings("unchecked") // An enum's schema is one of strings.
  private static void setChoices(Schema<?> property, Class<?> type) {
    ((Schema<String>) property).setEnum(EnumNames.wireNames(type));
  }
}
