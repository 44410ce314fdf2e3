package dev.sluice.http.read;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.memory.MemoryPool;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ReadLoanTest {
  private final MemoryPool pool = new MemoryPool(256 << 20);

  @Test
  void hugeLoansShrinkAsMemoryIsLentAndRecoverOnceItIsBack() {
    List<ReadLoan> loans = Stream.generate(() -> new ReadLoan(pool)).limit(200).toList();
    List<Integer> granted = loans.stream().map(loan -> loan.borrow(Integer.MAX_VALUE)).toList();

    assertThat(pool.usedBytes()).isPositive().isLessThanOrEqualTo(pool.poolBytes() / 2);
    assertThat(granted.get(199)).isPositive().isLessThan(granted.get(0));

    loans.forEach(ReadLoan::giveBack);
    assertThat(new ReadLoan(pool).borrow(Integer.MAX_VALUE)).isEqualTo(granted.get(0));
  }

  @Test
  void aReadThatOutlivesItsRequestLeavesNothingBorrowed() {
    var loan = new ReadLoan(pool);
    loan.borrow(1 << 20);
    loan.close();

    loan.borrow(1 << 20);

    assertThat(pool.usedBytes()).isZero();
  }
}
