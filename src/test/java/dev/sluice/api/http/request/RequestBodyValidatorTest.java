package dev.sluice.api.http.request;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.SluiceException;
import jakarta.validation.Valid;
import jakarta.validation.constraints.Min;
import jakarta.validation.constraints.NotBlank;
import jakarta.validation.constraints.Size;
import java.util.List;
import org.hibernate.validator.constraints.Range;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class RequestBodyValidatorTest {
  private static final RequestBodyValidator CONSTRAINTS = new RequestBodyValidator();

  record Parcel(@Range(min = 5, max = 9) @Nullable Integer days, List<@Valid ParcelItem> items) {}

  record ParcelItem(@Min(0) long grams, @Size(max = 3) @NotBlank String label) {}

  @Test
  void valuesAtTheLimitsAndAbsentOnesPass() {
    for (Parcel parcel :
        List.of(
            new Parcel(5, List.of()),
            new Parcel(9, List.of()),
            parcelOf(new ParcelItem(0, "abc")))) {
      assertThatCode(() -> CONSTRAINTS.check(parcel)).doesNotThrowAnyException();
    }
  }

  @Test
  void aRefusalGivesTheWholeRange() {
    assertRefused(new Parcel(10, List.of()), "days", "must be a whole number from 5 to 9, not 10.");
  }

  @Test
  void theFirstBadEntryOfAListIsNamed() {
    assertRefused(
        parcelOf(new ParcelItem(1, "a"), new ParcelItem(-1, "b"), new ParcelItem(-2, "c")),
        "items[1].grams",
        "must be a whole number from 0 to 9223372036854775807, not -1.");
  }

  @Test
  void aLongTextIsRefusedByItsLengthAndNotRepeated() {
    assertRefused(
        parcelOf(new ParcelItem(1, "abcd")),
        "items[0].label",
        "must be at most 3 characters long, not 4.");
  }

  @Test
  void anyOtherConstraintIsRefusedInTheValidatorsWords() {
    assertRefused(parcelOf(new ParcelItem(1, " ")), "items[0].label", "must not be blank.");
  }

  private static Parcel parcelOf(ParcelItem... items) {
    return new Parcel(null, List.of(items));
  }

  private static void assertRefused(Parcel parcel, String field, String rest) {
    assertThatThrownBy(() -> CONSTRAINTS.check(parcel))
        .isInstanceOfSatisfying(
            SluiceException.class,
            refusal -> {
              assertThat(refusal.code()).isEqualTo(ErrorCode.INVALID_REQUEST);
              assertThat(refusal.field()).isEqualTo(field);
              assertThat(refusal.detail()).isEqualTo(field + " " + rest);
            });
  }
}
