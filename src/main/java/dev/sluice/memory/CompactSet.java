package dev.sluice.memory;

import static java.util.Objects.requireNonNull;

import java.util.AbstractSet;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.Set;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A set in the order of insertion, whose elements can also be found by a key that they hold. It
 * takes about 12 bytes an element, where a {@link java.util.LinkedHashSet} takes 48, which matters
 * for what a consumer keeps of each partition. Not thread-safe, and while it is iterated it may be
 * changed only through the iterator.
 *
 * <p>Elements stand in an array, in which a removal leaves a null until the next rebuild. A table
 * with linear probing holds their positions plus one, so that 0 is a slot that was never used.
 */
public final class CompactSet<K, E> extends AbstractSet<E> {
  private static final int KEPT_CAPACITY = 8;
  private static final @Nullable Object[] NO_ELEMENTS = {};
  private static final int[] NO_SLOTS = {0};

  private final Function<E, K> keyOf;
  private @Nullable Object[] elements = NO_ELEMENTS;
  private int[] table = NO_SLOTS;
  private int first;
  private int end;
  private int size;

  /** Elements with equal keys count as equal. */
  public CompactSet(Function<E, K> keyOf) {
    this.keyOf = keyOf;
  }

  /** A set whose elements are their own keys. */
  public static <E> Set<E> create() {
    return new CompactSet<E, E>(element -> element);
  }

  public @Nullable E get(K key) {
    int position = positionOf(key);
    return position < 0 ? null : at(position);
  }

  /** Returns the element that had the key, if any. */
  public @Nullable E removeKey(K key) {
    int position = positionOf(key);
    if (position < 0) {
      return null;
    }
    E removed = at(position);
    removeAt(position);
    shrinkIfSparse();
    return removed;
  }

  @Override
  public boolean add(E element) {
    if (contains(element)) {
      return false;
    }
    if (end == elements.length) {
      rebuild();
    }
    append(element);
    size++;
    return true;
  }

  @Override
  public boolean contains(Object element) {
    return positionOf(keyOf.apply(cast(element))) >= 0;
  }

  @Override
  public boolean remove(Object element) {
    return removeKey(keyOf.apply(cast(element))) != null;
  }

  @Override
  public int size() {
    return size;
  }

  @Override
  public void clear() {
    elements = NO_ELEMENTS;
    table = NO_SLOTS;
    first = 0;
    end = 0;
    size = 0;
  }

  @Override
  public Iterator<E> iterator() {
    shrinkIfSparse();
    return new InsertionOrderIterator();
  }

  @Override
  public Spliterator<E> spliterator() {
    return Spliterators.spliterator(this, Spliterator.DISTINCT | Spliterator.ORDERED);
  }

  private int positionOf(K key) {
    for (int slot = slotOf(key); table[slot] != 0; slot = after(slot)) {
      int position = table[slot] - 1;
      if (elements[position] != null && keyOf.apply(at(position)).equals(key)) {
        return position;
      }
    }
    return -1;
  }

  /** Takes over the slot of a removed element if it meets one, so that no probe grows long. */
  private void append(E element) {
    int slot = slotOf(keyOf.apply(element));
    while (table[slot] != 0 && elements[table[slot] - 1] != null) {
      slot = after(slot);
    }
    elements[end++] = element;
    table[slot] = end;
  }

  private void removeAt(int position) {
    elements[position] = null;
    size--;
    first = nextFrom(first);
  }

  private void shrinkIfSparse() {
    if (elements.length > KEPT_CAPACITY && size < elements.length / 3) {
      rebuild();
    }
  }

  private void rebuild() {
    @Nullable Object[] old = elements;
    elements = new Object[size + size / 3 + 2];
    table = new int[elements.length + elements.length / 3 + 1];
    first = 0;
    end = 0;
    for (Object element : old) {
      if (element != null) {
        append(cast(element));
      }
    }
  }

  /** Spreads the hash by the golden ratio, and scales it to a table of any length. */
  private int slotOf(K key) {
    return (int) ((Integer.toUnsignedLong(key.hashCode() * 0x9e3779b9) * table.length) >>> 32);
  }

  private int after(int slot) {
    return slot + 1 == table.length ? 0 : slot + 1;
  }

  private int nextFrom(int position) {
    int next = position;
    while (next < end && elements[next] == null) {
      next++;
    }
    return next;
  }

  private E at(int position) {
    return cast(requireNonNull(elements[position]));
  }

  @SuppressWarnings("unchecked")
  private E cast(Object element) {
    return (E) element;
  }

  private final class InsertionOrderIterator implements Iterator<E> {
    private int last = -1;
    private int next = first;

    @Override
    public boolean hasNext() {
      return next < end;
    }

    @Override
    public E next() {
      if (!hasNext()) {
        throw new NoSuchElementException();
      }
      last = next;
      next = nextFrom(next + 1);
      return at(last);
    }

    @Override
    public void remove() {
      if (last < 0) {
        throw new IllegalStateException();
      }
      removeAt(last);
      last = -1;
    }
  }
}
