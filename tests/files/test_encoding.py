"""Text in the encodings that spreadsheets save, with much or little to tell them by."""

import pytest

from hornbeam.errors import HornbeamError
from hornbeam.files import read_file, read_table

pytestmark = pytest.mark.filterwarnings("ignore::hornbeam.errors.HornbeamWarning")


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("big5", "年齡,類別\n青年,否\n中年,是\n"),
        ("shift_jis", "天気,遊ぶ\n晴れ,はい\n曇り,いいえ\n"),
        ("cp1252", "région,qualité\nCôte d’Azur,élevée\nÎle-de-France,médiocre\n"),
        ("cp1251", "город,оценка\nМосква,высокая\nКазань,низкая\n"),
        ("cp1250", "płeć,miasto\nmężczyzna,Wrocław\nkobieta,Łódź\n"),
        ("cp1253", "πόλη,φύλο\nΑθήνα,άνδρας\nΠάτρα,γυναίκα\n"),
        ("cp1254", "şehir,cinsiyet\nDiyarbakır,kadın\nŞanlıurfa,erkek\n"),
        ("cp949", "지역,등급\n서울,우수\n부산,보통\n"),
        ("utf-8", "code,note\n+AGE-x,\x1b$B\n~{ab~},x\n"),
        ("utf-16-le", "name,kind\nfirst,yes\nsecond,no\n"),
        ("utf-16-be", "name,类别\nfirst,是\nsecond,否\n"),
    ],
)
def test_encodings(encoding, text, saved):
    assert read_table(saved(text.encode(encoding))).write_csv() == text


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        ("ascii", "y"),
        ("utf-8", "é"),
        ("gbk", "北京市海淀区"),
        ("gb18030", "北京市𠮷田区"),
        ("cp1251", "Москва"),
        *(("cp1252", word) for word in ("Zürich", "sì", "età", "Perú", "20 °C", "Genève", "España", "août", "Tromsø")),
    ],
)
def test_a_large_file_with_its_only_accent_at_the_end(encoding, word, saved):
    frame = read_table(saved(("n,city\n" + "1234.5,London\n" * 20_000 + f"2,{word}\n").encode(encoding), "a [1].csv"))
    assert (frame.height, frame.row(-1)) == (20_001, (2, word))


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("gbk", "北京 上海"),
        ("cp1251", "да нет"),
        ("cp949", "서울 부산"),
        ("cp1252", "sí no"),
        ("cp1252", "sì no"),
        ("utf-8", "合格 违约"),
        ("gbk", "是 否"),
        ("big5", "台北 高雄"),
        ("big5", "男 女"),
        ("cp932", "はい いいえ"),
    ],
)
def test_a_few_words_many_times_under_english_names(encoding, words, saved):
    cells = words.split() * 10_000
    assert (
        read_table(saved(("n,word\n" + "".join(f"1,{cell}\n" for cell in cells)).encode(encoding)))["word"].to_list()
        == cells
    )


def test_amounts_in_pounds_as_excel_saves_them(saved):
    assert read_table(saved("n,fee\n1,£5.50\n2,£612\n".encode("cp1252")))["fee"].to_list() == [5.5, 612]


def test_a_guessed_encoding_is_shown_with_the_way_to_change_it(saved):
    reading = read_file(saved("n,city\n1,Москва\n".encode("cp1251")))
    assert "one word reads 'Москва'" in reading.report[1]
    assert "--encoding" in reading.report[1]


@pytest.mark.parametrize("cell", ["£{}.50", "{} €", "{}°C", "{}m²"])
def test_many_figures_with_a_western_sign(saved, cell):
    cells = [cell.format(n * 7) for n in range(3_000)]
    path = saved("\n".join(["n,x", *(f"1,{cell}" for cell in cells)]).encode("cp1252"))
    assert read_table(path, categorical=["x"])["x"].to_list() == cells


@pytest.mark.filterwarnings("ignore:.*one word reads")
@pytest.mark.parametrize("word", ["札幌", "既婚"])
def test_a_lone_japanese_word_is_not_in_doubt(saved, word):
    assert read_table(saved(f"n,x\n1,{word}\n".encode("cp932"))).row(0) == (1, word)


@pytest.mark.parametrize(
    ("encoding", "word"), [("cp1252", "Bodø"), ("cp1252", "Nîmes"), ("cp1252", "può"), ("cp1250", "Győr")]
)
def test_a_word_that_could_be_either_is_refused_until_the_encoding_is_named(saved, encoding, word):
    path = saved(f"n,town\n1,{word}\n".encode(encoding))
    with pytest.raises(HornbeamError, match=f"'{word}'.*--encoding"):
        read_table(path)
    assert read_table(path, encoding=encoding).row(0) == (1, word)
