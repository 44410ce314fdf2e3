package dev.sluice.api.http.request;

import static dev.sluice.engine.ErrorCode.INVALID_REQUEST;

import dev.sluice.engine.SluiceException;
import jakarta.validation.ConstraintViolation;
import jakarta.validation.Validation;
import jakarta.validation.Validator;
import jakarta.validation.constraints.Min;
import jakarta.validation.constraints.Size;
import java.lang.annotation.Annotation;
import java.lang.reflect.RecordComponent;
import java.util.Locale;
import java.util.Set;
import java.util.function.Supplier;
import org.hibernate.validator.HibernateValidator;
import org.hibernate.validator.constraints.Range;
import org.hibernate.validator.messageinterpolation.ParameterMessageInterpolator;
import org.springframework.util.function.SingletonSupplier;

/** Checks a request body against its Bean Validation constraints, and words the first violation. */
public final class RequestBodyValidator {
  /** Built at its first use. It stops at one violation, however many bad entries a list has. */
  private final Supplier<Validator> validator =
      SingletonSupplier.of(
          () ->
              Validation.byProvider(HibernateValidator.class)
                  .configure()
                  .failFast(true)
                  .messageInterpolator(
                      new ParameterMessageInterpolator(Set.of(), Locale.ENGLISH, false))
                  .buildValidatorFactory()
                  .getValidator());

  public void check(Object body) {
    Set<ConstraintViolation<Object>> violations = validator.get().validate(body);
    if (!violations.isEmpty()) {
      throw firstInItsRecord(violations.iterator().next());
    }
  }

  /** The validator visits fields in no fixed order, so the record's are checked again in theirs. */
  private SluiceException firstInItsRecord(ConstraintViolation<Object> found) {
    String path = found.getPropertyPath().toString();
    Object record = found.getLeafBean();
    for (RecordComponent component : record.getClass().getRecordComponents()) {
      String name = component.getName();
      var violations = validator.get().validateProperty(record, name);
      if (!violations.isEmpty()) {
        String parent = path.substring(0, path.lastIndexOf('.') + 1);
        return refusal(parent + name, violations.iterator().next());
      }
    }
    return refusal(path, found);
  }

  private static SluiceException refusal(String field, ConstraintViolation<?> violation) {
    Object value = violation.getInvalidValue();
    Annotation constraint = violation.getConstraintDescriptor().getAnnotation();
    if (constraint instanceof Range range) {
      return WholeNumbers.outside(field, value.toString(), range.min(), range.max());
    } else if (constraint instanceof Min min) {
      long max = value instanceof Long ? Long.MAX_VALUE : Integer.MAX_VALUE;
      return WholeNumbers.outside(field, value.toString(), min.value(), max);
    } else if (constraint instanceof Size size
        && value instanceof String text
        && text.length() > size.max()) {
      return FieldChecks.tooLong(field, text, size.max());
    }
    return INVALID_REQUEST.because(field + " " + violation.getMessage() + ".").at(field);
  }
}
