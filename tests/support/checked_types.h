/* Stands in for the word types under C++. Arithmetic follows a compiler whose int has WORD_BITS and
 * whose long has ACC_BITS, and the program stops at the first value that does not fit.
 */
#include <cstdio>
#include <cstdlib>
#include <type_traits>

#define HA_PORTABLE /* built-ins take only the supplied types */

[[noreturn]] inline void overflow(const char *what, long long value, int bits)
{
    std::fprintf(stderr, "%s: %lld with %d bits\n", what, value, bits);
    std::exit(3);
}

template <int Bits> class Checked {
  public:
    Checked() = default;
    Checked(__int128 wide) : value((long long)wide)
    {
        const __int128 limit = (__int128)1 << (Bits - 1);
        if (wide < -limit || wide >= limit) overflow("overflow", value, Bits);
    }
    template <int From> explicit(From > Bits) Checked(Checked<From> other) : Checked(other.value) {}
    explicit operator int() const { return (int)Checked<WORD_BITS>(value).value; }
    explicit operator long() const { return value; }
    long long value;
};

/* The width that an operand has after C's integer promotions. */
template <class T> constexpr int width = sizeof(T) > sizeof(int) ? ACC_BITS : WORD_BITS;
template <int Bits> constexpr int width<Checked<Bits>> = Bits > WORD_BITS ? Bits : WORD_BITS;

template <class T> constexpr bool is_checked = false;
template <int Bits> constexpr bool is_checked<Checked<Bits>> = true;

template <class A, class B>
concept Mixed = (is_checked<A> || is_checked<B>) && !std::is_pointer_v<A> && !std::is_pointer_v<B>;

template <class T> __int128 promoted(T operand) { return Checked<width<T>>(operand).value; }

#define ARITHMETIC(op)                                                             \
    template <class A, class B> requires Mixed<A, B> auto operator op(A a, B b)    \
    {                                                                              \
        constexpr int bits = width<A> > width<B> ? width<A> : width<B>;            \
        return Checked<bits>(promoted(a) op promoted(b));                          \
    }
ARITHMETIC(+) ARITHMETIC(-) ARITHMETIC(*) ARITHMETIC(/) ARITHMETIC(&) ARITHMETIC(|) ARITHMETIC(^)

#define COMPARISON(op)                                                             \
    template <class A, class B> requires Mixed<A, B> bool operator op(A a, B b)    \
    {                                                                              \
        return promoted(a) op promoted(b);                                         \
    }
COMPARISON(==) COMPARISON(!=) COMPARISON(<) COMPARISON(<=) COMPARISON(>) COMPARISON(>=)

template <int Bits> auto operator-(Checked<Bits> a) { return 0 - a; }

template <int Bits> auto operator>>(Checked<Bits> a, int count)
{
    constexpr int bits = width<Checked<Bits>>;
    if (count < 0 || count >= bits) overflow("shift count", count, bits);
    return Checked<bits>(a.value >> count);
}

template <int Bits> auto operator<<(Checked<Bits> a, int count)
{
    constexpr int bits = width<Checked<Bits>>;
    if (count < 0 || count >= bits) overflow("shift count", count, bits);
    if (a.value < 0) overflow("left shift of a negative value", a.value, bits);
    return Checked<bits>((__int128)a.value << count);
}

typedef Checked<WORD_BITS> ha_word;
typedef Checked<WORD_BITS> ha_int;
typedef Checked<ACC_BITS> ha_acc;
